"""Cassettes loaded once, from which any number of separate runs can start."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from tooltape.cassette.reader import Cassette
from tooltape.faults.rule import Rule
from tooltape.faults.schedule import Schedule
from tooltape.replay.library import Library
from tooltape.replay.settings import ReplaySettings
from tooltape.replay.stubs import Stub
from tooltape.sanitize.environment import dummies, secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.replay import Mode, Run
from tooltape.session.settings import AgentSettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings
from tooltape.wire import jsontext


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
        return sanitize.with_routes(tool.route for tool in tools if tool.route)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What sets one run apart from the others of its stage."""

    rules: Sequence[Rule] = ()
    profile: str | None = None
    """The name that the trace gives the rules."""
    seed: int = 0
    mode: Mode = field(default_factory=Mode)
    stubs: Sequence[Stub] = ()
    """Before the project's."""
    state: Mapping[str, Any] = field(default_factory=dict)
    committed_text: str = ""
    """Such as a case. What stands in it is in git already, so the trace keeps it as it is."""


class CassetteSet:
    def __init__(self, root: Path, settings: SessionSettings, cassettes: Sequence[Path]) -> None:
        self.settings = settings
        self._library = Library([Cassette(path) for path in cassettes], Catalog(settings, root))
        self.index = self._library.index
        self.key = load_key()
        self.secrets = [*secret_values(os.environ), *secret_values(dummies(os.environ))]

    @property
    def known_tools(self) -> set[str]:
        listed = (tool.name for tool in self.index.catalog.listed_tools)
        return {*self.index.keys_by_tool, *self.settings.tools, *listed}

    def start_run(self, run_options: RunOptions) -> Run:
        own = self.settings
        settings = own.model_copy(
            update={
                "stubs": [*run_options.stubs, *own.stubs],
                "state": {**own.state, **run_options.state},
            }
        )
        declared = jsontext.dump([settings.state, [dict(stub) for stub in settings.stubs]])
        sanitizer = self.sanitizer(run_options.committed_text + declared)
        return Run(
            self._library,
            settings,
            sanitizer,
            Schedule(run_options.rules, run_options.seed),
            run_options.mode,
        )

    def sanitizer(self, committed_text: str = "") -> Sanitizer:
        text = committed_text.replace("\\n", " ")

        def holds(value: str) -> bool:
            whole = rf"(?<![A-Za-z0-9_.+-]){re.escape(value)}(?![A-Za-z0-9_@-])"
            return bool(value in text and re.search(whole, text)) or self.index.holds(value)

        stand_ins = StandIns(self.key, Traffic.REPLAY, self.index.pairs, holds)
        return Sanitizer(self.settings.sanitize, stand_ins, self.secrets)
