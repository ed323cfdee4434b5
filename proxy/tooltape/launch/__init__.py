"""The agent's process: its environment, its signals and its end."""
