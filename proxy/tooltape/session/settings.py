"""The parts of tooltape.yaml that a run needs."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from tooltape.config_files import Many, Settings
from tooltape.replay.settings import ReplaySettings
from tooltape.sanitize.declared_keys import DeclaredKeys
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.tools.settings import ToolSettings

Isolate = Literal["auto", "required", "off"]


def _port_range(ports: int | str) -> str:
    ends = [end.strip() for end in str(ports).split("-", 1)]
    if not (all(map(str.isdecimal, ends)) and 0 < int(ends[0]) <= int(ends[-1]) < 2**16):
        raise ValueError("give a port such as 8000, or a range such as 8000-8100")
    return f"{int(ends[0])}-{int(ends[-1])}"


PortRange = Annotated[int | str, AfterValidator(_port_range)]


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
    own_ports: Annotated[Many[PortRange], Field(max_length=32)] = []
    """Loopback ports, or ranges, that isolation leaves to the agent's own servers."""


class SessionSettings(ToolSettings, ReplaySettings):
    """All of tooltape.yaml that a replay needs."""

    agent: AgentSettings = AgentSettings()
    """How the agent is started."""
    sanitize: SanitizeSettings = Field(default=SanitizeSettings(), validate_default=True)
    """What the sanitizer should know beyond its defaults."""

    @field_validator("sanitize")
    @classmethod
    def _with_routes(cls, sanitize: SanitizeSettings, given: ValidationInfo) -> SanitizeSettings:
        tools = given.data.get("tools", {}).values()
        sanitize = sanitize.with_keys(DeclaredKeys.of(tools))
        return sanitize.with_routes(tool.route for tool in tools if tool.route)

    def own_key_variables(self) -> list[str]:
        """Those that hold the keys of tooltape's own models: secrets, whatever their names."""
        return []
