"""A small shop with real state, for agents to be recorded against."""
