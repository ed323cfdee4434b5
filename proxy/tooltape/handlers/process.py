"""Runs handlers in a process of their own, which holds no state and so serves any run."""

import atexit
import hashlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.handlers.world import Ask
from tooltape.sanitize.environment import dummies
from tooltape.wire import jsontext

LIMIT_S = 5.0
"""For one call of a handler."""
_GRACE_S = 10.0
_LOAD_LIMIT_S = 60.0
_MOST_QUESTIONS = 10_000
_MOST_IDLE = 4
_START = "import sys; sys.path[:] = sys.argv[1:]; from tooltape.handlers.worker import main; main()"


def is_readable_within(descriptor: int, seconds: float) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


WAIT: ContextVar[Callable[[int, float], bool]] = ContextVar("WAIT", default=is_readable_within)
"""How to wait for a handler. A transport sets one that lets other runs go on meanwhile."""


class _WorkerProcess:
    def __init__(self, owner: object) -> None:
        self.owner, self._unread = owner, b""
        variables = {**os.environ, **dummies(os.environ), "PYTHONHASHSEED": "0"}
        variables.pop("TOOLTAPE_KEY", None)
        self._process = subprocess.Popen(
            [sys.executable, "-B", "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def converse(self, first: dict[str, Any], ask: Ask, limit_s: float) -> dict[str, Any]:
        """The outcome of a job. Unless the job came to its end, the process is stopped."""
        outcome: dict[str, Any] = {}
        try:
            self._send(first)
            for _ in range(_MOST_QUESTIONS):
                if "ended" in (message := self._receive(limit_s)):
                    return outcome or {"failed": f"exited with code {message['ended']}"}
                if "outcome" in message:
                    outcome = message["outcome"]
                else:
                    self._send(ask(message))
            outcome = {"failed": f"asked the world more than {_MOST_QUESTIONS:,} times"}
        except TimeoutError:
            outcome = {"hung": True}
        except (EOFError, BrokenPipeError):
            outcome = outcome or {"failed": "ended its process"}
        except BaseException:
            self.stop()
            raise
        self.stop()
        return outcome

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(jsontext.encoder.encode(message) + b"\n")
        self._process.stdin.flush()

    def _receive(self, limit_s: float) -> dict[str, Any]:
        assert self._process.stdout
        while b"\n" not in self._unread:
            if not WAIT.get()(self._process.stdout.fileno(), limit_s):
                raise TimeoutError
            if not (chunk := os.read(self._process.stdout.fileno(), 2**20)):
                raise EOFError
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        if not isinstance(message := jsontext.parse(line), dict):
            raise EOFError
        return message

    def stop(self) -> None:
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


_idle: list[_WorkerProcess] = []
_idle_lock = threading.Lock()
os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


class HandlerCode:
    """A project's handler functions. Whatever keeps one from loading is an error at once."""

    def __init__(self, root: Path, names: Iterable[str]) -> None:
        self._root, self._names = root.absolute(), sorted(set(names))
        sources = dict.fromkeys(name.rpartition(":")[0] for name in self._names)
        self.files = [self._file(source) for source in sources]
        texts = (f.read_bytes().replace(b"\r\n", b"\n") for f in self.files if f.is_file())
        self.digest = hashlib.sha256(b"\0".join(texts)).hexdigest()[:12]
        self._owner = self._root, self._names, self.digest

    def _file(self, source: str) -> Path:
        if not source.endswith(".py"):  # a module, which may be the project's own
            return self._root / f"{source.replace('.', '/')}.py"
        if not (self._root / source).is_file():
            remedy = "mend the path under 'tools', or draft it with 'tooltape handler new TOOL'"
            raise TooltapeError(f"handler: {source} is not in {self._root}; {remedy}")
        return self._root / source

    def check(self, clean: Callable[[Any], Any]) -> None:
        found = self._take()
        if isinstance(found, dict):
            name = found.get("name", ", ".join(self._names))
            raise TooltapeError(f"handler: {name} cannot be loaded: it {problem_of(found, clean)}")
        _give_back(found)

    def run(self, job: dict[str, Any], ask: Ask) -> dict[str, Any]:
        if isinstance(worker := self._take(), dict):
            return worker
        outcome = worker.converse(job | {"limit_s": LIMIT_S}, ask, LIMIT_S + _GRACE_S)
        _give_back(worker)
        return outcome

    def _take(self) -> _WorkerProcess | dict[str, Any]:
        """An idle process or a new one; or else the outcome of a failed start."""
        with _idle_lock:
            for worker in _idle:
                if worker.owner == self._owner and worker.is_alive:
                    _idle.remove(worker)
                    return worker
        worker = _WorkerProcess(self._owner)
        setup = {"root": str(self._root), "names": self._names}
        outcome = worker.converse(setup, dict, _LOAD_LIMIT_S)
        return worker if worker.is_alive else outcome


def _give_back(worker: _WorkerProcess) -> None:
    with _idle_lock:
        if worker.is_alive:
            _idle.append(worker)
        while len(_idle) > _MOST_IDLE:
            _idle.pop(0).stop()


def problem_of(outcome: dict[str, Any], clean: Callable[[Any], Any]) -> str:
    """What went wrong, such as `raised KeyError at handlers.py:3: total`; or nothing."""
    if not (what := "did not finish in time" if "hung" in outcome else outcome.get("failed")):
        return ""
    said = (s if isinstance(s, str) else jsontext.dump(s) for s in clean(outcome.get("said", [])))
    place = f" at {outcome['place']}" if outcome.get("place") else ""
    return ": ".join(filter(None, [f"{clean(what)}{place}", ", ".join(said)[:300]]))
