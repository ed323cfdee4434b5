"""Cassettes loaded once, from which any number of separate runs can start."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tooltape.cassette.reader import Cassette
from tooltape.faults.rule import Rule
from tooltape.faults.schedule import Schedule
from tooltape.project import Project
from tooltape.replay.index import Index
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.run import Run
from tooltape.sanitize.environment import dummies, secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.stand_ins import StandIns, Traffic


class Stage:
    def __init__(self, project: Project, cassettes: Sequence[Path]) -> None:
        self.project = project
        self.index = Index([Cassette(path) for path in cassettes], project.catalog())
        self._near_misses = NearMisses(self.index)
        self._key = load_key()

    def start_run(
        self, environment: Mapping[str, str], rules: Sequence[Rule], seed: int, *, paced: bool
    ) -> Run:
        """The secrets of `environment`, and their dummies, are kept out of the trace."""
        secrets = [*secret_values(environment), *secret_values(dummies(environment))]
        stand_ins = StandIns(self._key, Traffic.REPLAY, self.index.pairs, self.index.holds)
        sanitizer = Sanitizer(self.project.settings.sanitize, stand_ins, secrets)
        return Run(self.index, self._near_misses, sanitizer, Schedule(rules, seed), paced=paced)
