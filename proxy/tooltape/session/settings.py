"""The parts of tooltape.yaml that a run needs."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tooltape.config_files import Many, Settings
from tooltape.replay.settings import ReplaySettings
from tooltape.sanitize.declared_keys import DeclaredKeys
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.tools.settings import ToolSettings
from tooltape.wire.jsonpath import JsonPath

Isolate = Literal["auto", "required", "off"]


def _port_range(ports: int | str) -> str:
    ends = [end.strip() for end in str(ports).split("-", 1)]
    if not (all(map(str.isdecimal, ends)) and 0 < int(ends[0]) <= int(ends[-1]) < 2**16):
        raise ValueError("give a port such as 8000, or a range such as 8000-8100")
    return f"{int(ends[0])}-{int(ends[-1])}"


PortRange = Annotated[int | str, AfterValidator(_port_range)]


def _service_url(url: str) -> str:
    parts = urlsplit(url.replace("{port}", "1"))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a URL such as http://127.0.0.1:{port}/chat")
    return url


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
    url: Annotated[str, AfterValidator(_service_url)] | None = None
    """Where an agent that is a service takes messages. `{port}` is the PORT that it is given."""
    request: dict[str, Any] | None = None
    """The JSON body of a message, as a template; by default an OpenAI chat body."""
    headers: dict[str, str] = {}
    """Its headers, as templates."""
    answer: JsonPath | None = None
    """Where the agent's words are in the response, or in each piece of a stream."""
    ready: str | None = None
    """A path that answers 2xx once the service is ready; by default an open port will do."""
    start_timeout: PositiveFloat = 60
    """Seconds for the service to become ready."""
    start_up_reads: bool = False
    """Whether its reads at start-up are answered, from the cassettes of its first trial."""
    quiet: NonNegativeFloat = 0.5
    """Seconds without a call, after an answer, that end a turn."""
    linger: NonNegativeFloat = 2
    """Seconds for which a trial stays open, at least, for calls that carry its `traceparent`."""
    fresh_start: bool = False
    """Whether the service starts anew for each trial."""
    replay_port: Annotated[int, Field(gt=0, lt=2**16)] | None = None
    """The proxy's port, for a service that is already running."""

    @model_validator(mode="after")
    def _check_service(self) -> Self:
        for name in ("request", "headers", "answer", "ready", "fresh_start", "replay_port"):
            if getattr(self, name) and not self.url:
                raise ValueError(f"`{name}` is for a service; give its `url` too")
        return self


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

    def rooted_at(self, root: Path) -> Self:
        """With a sanitizer that finds its files in this folder: the specs, and a model."""
        sanitize = self.sanitize.with_specs(root / name for name in self.openapi)
        if (model := sanitize.ner) and (model[0] in ".~" or (root / model).is_dir()):
            sanitize = sanitize.model_copy(update={"ner": str(root / Path(model).expanduser())})
        return self.model_copy(update={"sanitize": sanitize})

    def own_key_variables(self) -> list[str]:
        """Those that hold the keys of tooltape's own models: secrets, whatever their names."""
        return []
