"""Cassettes loaded once, from which any number of separate runs can start."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tooltape.cassette.reader import Cassette
from tooltape.faults.rule import Rule
from tooltape.faults.schedule import Schedule
from tooltape.project import Project
from tooltape.replay.library import Library
from tooltape.replay.run import Mode, Run
from tooltape.replay.stubs import Stub
from tooltape.sanitize.environment import dummies, secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import jsontext


class Stage:
    def __init__(self, project: Project, cassettes: Sequence[Path]) -> None:
        self.project = project
        self._library = Library([Cassette(path) for path in cassettes], project.catalog())
        self.index = self._library.index
        self.key = load_key()

    @property
    def known_tools(self) -> set[str]:
        return {*self.index.keys_by_tool, *self.project.settings.tools}

    def start_run(
        self,
        environment: Mapping[str, str],
        rules: Sequence[Rule],
        seed: int,
        *,
        paced: bool = False,
        simulate: bool = False,
        record_misses: bool = False,
        stubs: Sequence[Stub] = (),
        state: Mapping[str, Any] | None = None,
        committed_text: str = "",
    ) -> Run:
        """The secrets of `environment`, and their dummies, are kept out of the trace.

        `stubs` and `state` come before the project's. What stands in them, or in `committed_text`,
        is in git already, and is not replaced in the trace.
        """
        settings = self.project.settings
        settings = settings.model_copy(
            update={
                "stubs": [*stubs, *settings.stubs],
                "state": {**settings.state, **(state or {})},
            }
        )
        declared = committed_text + jsontext.dump(
            [settings.state, [dict(s) for s in settings.stubs]]
        )

        def holds(value: str) -> bool:
            whole = rf"(?<![A-Za-z0-9_.+-]){re.escape(value)}(?![A-Za-z0-9_@-])"
            return bool(value in declared and re.search(whole, declared)) or self.index.holds(value)

        secrets = [*secret_values(environment), *secret_values(dummies(environment))]
        stand_ins = StandIns(self.key, Traffic.REPLAY, self.index.pairs, holds)
        sanitizer = Sanitizer(settings.sanitize, stand_ins, secrets)
        mode = Mode(paced, simulate, record_misses)
        return Run(self._library, settings, sanitizer, Schedule(rules, seed), mode)
