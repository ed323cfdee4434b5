"""The replaying proxy, on aiohttp."""
