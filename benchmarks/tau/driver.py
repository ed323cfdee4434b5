"""Sends calls through the real command line, in a project folder of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.tau import api, routes
from benchmarks.tau.runs import Run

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


class Driver:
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
        steps = [json.loads(line) for line in trace.read_bytes().splitlines()[1:-1]]
        return Replayed(trace, sorted(steps, key=lambda step: step["index"]), answers)

    def _send(self, requests: list[dict[str, Any]], *arguments: str | Path) -> list[Answer]:
        done = subprocess.run(
            [sys.executable, "-m", "tooltape", *arguments, "--", sys.executable, _AGENT],
            input=json.dumps(requests),
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env=self.environment,
            check=False,
        )
        if done.returncode not in (0, 1) or not done.stdout:  # 1 is a miss, which callers count
            raise RuntimeError(f"tooltape {arguments[0]} failed:\n{done.stderr}")
        return [Answer(*answer) for answer in json.loads(done.stdout)]
