"""How calls reach a session, and how its deliveries reach the agent."""
