"""The `agent` part of tooltape.yaml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from tooltape.config_files import Many, Settings

Isolate = Literal["auto", "required", "off"]


class AgentSettings(Settings):
    command: str | list[str] | None = None
    """How to start the agent."""
    version: str | None = None
    """What evals are stamped with; by default `git describe`."""
    pass_env: Many[str] = []
    """Secret-looking variables that keep their real value in replay; `*` is a wildcard."""
    # YAML 1.1 reads a bare `off` as false.
    isolate: Annotated[Isolate, BeforeValidator(lambda v: "off" if v is False else v)] = "auto"
    """Whether replay cuts the agent off from the network: where it can, always, or never."""
