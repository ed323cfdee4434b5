"""Sends calls through the real command line, in a project folder of its own."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.tau import api, routes
from benchmarks.tau.runs import Run
from tooltape.jsonlines.unfolding import linked, whole

_AGENT = Path(__file__).with_name("agent.py").resolve()


class Answer(NamedTuple):
    status: int
    text: str


class Recorded(NamedTuple):
    cassette: Path
    origins: list[str]
    """One for each run."""
    answers: list[Answer]


class Replayed(NamedTuple):
    trace: Path
    steps: list[dict[str, Any]]
    answers: list[Answer]


def requests_of(runs: Sequence[Run], origins: Sequence[str]) -> list[dict[str, Any]]:
    return [
        routes.request_for(call, origin)
        for run, origin in zip(runs, origins, strict=True)
        for call in run.calls
    ]


def read_lines(path: Path) -> list[Any]:
    return [json.loads(whole(line)) for line in linked(path.read_bytes().splitlines())]


class Driver:
    """Records, replays and scans in one folder, under a key of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "tooltape.yaml").write_text(yaml.safe_dump(routes.settings()))
        self.environment = os.environ | {"TOOLTAPE_HOME": str(self.folder / "home")}

    def record(self, name: str, runs: Sequence[Run]) -> Recorded:
        """One cassette for all the runs. Their API is stopped when this returns."""
        cassette = self.folder / f"{name}.jsonl"
        with api.serving(runs) as origins:
            answers = self._send(requests_of(runs, origins), "record", cassette, "--overwrite")
        return Recorded(cassette, origins, answers)

    def replay(self, cassette: Path, requests: list[dict[str, Any]], *options: str) -> Replayed:
        trace = cassette.with_suffix(".trace.jsonl")
        answers = self._send(requests, "replay", cassette, "--trace", trace, *options)
        steps = read_lines(trace)[1:-1]
        return Replayed(trace, sorted(steps, key=lambda step: step["index"]), answers)

    def replay_as_stranger(self, cassette: Path) -> Replayed:
        """Send the requests as the cassette shows them, from a home that never had its key."""
        stranger = Driver(self.folder / "stranger")
        stranger.environment.pop("TOOLTAPE_KEY", None)
        exchanges = sorted(read_lines(cassette)[1:], key=lambda line: line["order"])
        requests = [
            {name: line["request"].get(name) for name in ("method", "url", "json")}
            for line in exchanges
        ]
        return stranger.replay(Path(shutil.copy(cassette, stranger.folder)), requests)

    def scan(self, *files: Path) -> list[str]:
        """The findings of `tooltape scan`."""
        return self._run(["scan", *files]).splitlines()

    def _send(self, requests: list[dict[str, Any]], *arguments: str | Path) -> list[Answer]:
        answers = self._run([*arguments, "--", sys.executable, _AGENT], json.dumps(requests))
        return [Answer(*answer) for answer in json.loads(answers)]

    def _run(self, arguments: Sequence[str | Path], stdin: str = "") -> str:
        done = subprocess.run(
            [sys.executable, "-m", "tooltape", *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env=self.environment,
            check=False,
        )
        is_counted = done.returncode == 1 and done.stdout  # a miss or a finding
        if done.returncode and not is_counted:
            raise RuntimeError(f"tooltape {arguments[0]} failed:\n{done.stderr}")
        return done.stdout
