"""One trial: the agent at work, and what it leaves behind."""
