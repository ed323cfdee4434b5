"""The open replays of `serve`, and the guard on the files that they may read."""

import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from tooltape.cassette.reader import partial_path
from tooltape.embed.api import AnyCase, Faults, Replay
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import load_case
from tooltape.faults.profile import find_profile, is_ready_profile

MOST_OPEN = 256


class OutsideProjectError(TooltapeError):
    """A client named a file that it may not read."""

    def __init__(self, name: object) -> None:
        super().__init__(f"{name}: it lies outside the project's folder")


class PathGuard:
    """Keeps the paths that a client names inside the project."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def path(self, name: str | Path) -> Path:
        """Links are followed, so none leads out."""
        path = self._root / name
        if "\0" in str(name) or not path.name:
            raise OutsideProjectError(name)
        if not all(p.resolve().is_relative_to(self._root) for p in (path, partial_path(path))):
            raise OutsideProjectError(name)
        return path

    def faults(self, faults: Faults) -> Faults:
        if not isinstance(faults, str):
            return faults
        self.path(faults)
        found = find_profile(faults, self._root)
        return found if is_ready_profile(found) else self.path(found)

    def case(self, case: str | dict[str, Any]) -> AnyCase:
        keys = load_case(self.path(case)).case.as_data() if isinstance(case, str) else case
        expect = keys.get("expect")
        turns = expect.get("by_turn") if isinstance(expect, dict) else None
        parts = [expect, *(turns.values() if isinstance(turns, dict) else ())]
        if not isinstance(case, str) and any(isinstance(p, dict) and "python" in p for p in parts):
            raise TooltapeError(
                "expect.python runs code, so only a case file of the project may have it"
            )
        for listed in (keys.get("cassettes", []), keys.get("files", [])):
            for name in (
                listed if isinstance(listed, list) else [] if isinstance(listed, dict) else [listed]
            ):
                self.path(str(name))
        self.faults(keys.get("faults", []))
        return self.path(case) if isinstance(case, str) else case


@dataclass
class _Entry:
    replay: Replay
    last_used: float
    call_count: int = 0


class ReplayRegistry:
    """The open replays by id. It closes those that lie idle."""

    def __init__(self, idle_s: float) -> None:
        self.idle_s = idle_s
        self._entries: dict[str, _Entry] = {}
        self._lock = Lock()

    @property
    def ids(self) -> list[str]:
        return list(self._entries)

    def open(self, replay: Replay) -> str:
        with self._lock:
            if len(self._entries) >= MOST_OPEN:
                raise TooltapeError(f"{MOST_OPEN} replays are open; close some")
            name = secrets.token_hex(8)
            self._entries[name] = _Entry(replay.__enter__(), time.monotonic())
        return name

    def get(self, name: str) -> Replay | None:
        if entry := self._entries.get(name):
            entry.last_used = time.monotonic()
        return entry.replay if entry else None

    def close(self, name: str) -> None:
        if entry := self._entries.pop(name, None):
            entry.replay.__exit__()

    def expire(self) -> None:
        """An agent's call counts as use."""
        now = time.monotonic()
        for name, entry in list(self._entries.items()):
            if entry.call_count != entry.replay.call_count:
                entry.call_count, entry.last_used = entry.replay.call_count, now
            elif now - entry.last_used > self.idle_s:
                self.close(name)
