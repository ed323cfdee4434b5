"""The `agent` part of tooltape.yaml."""

from tooltape.handwritten import Many, Settings


class AgentSettings(Settings):
    command: str | list[str] | None = None
    """How to start the agent."""
    pass_env: Many[str] = []
    """Secret-looking variables that keep their real value in replay; `*` is a wildcard."""
