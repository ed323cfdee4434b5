"""Each fitting fault on each tool call of a case, and what the agent makes of it."""
