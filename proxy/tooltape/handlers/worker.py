"""The far side of `process.py`: it loads the handlers once, and forks for each call.

So no call sees what another left in a module, and one that hangs or exits takes nothing with it.
Each message is a line of JSON. Only the standard library is imported, for a quick start.
"""

import json
import os
import random
import resource
import signal
import sys
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from tooltape.handlers.world import HandlerCall, Refused, World, as_outcome
from tooltape.user_code import load_function

_Handler = Callable[[HandlerCall, World], Any]
_MOST_CPU_S = 60
"""Ends a call that ignores its alarm, should tooltape be gone by then."""
_WAYS_OUT = frozenset(
    [f"socket.{name}" for name in ("connect", "sendto", "sendmsg", "getaddrinfo", "gethostbyname")]
    + ["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"]
)


def _keep_in(event: str, _: object) -> None:
    """A handler that reuses the agent's own client must not make the real write."""
    if event in _WAYS_OUT:
        raise PermissionError("a handler opens no connection and starts no program; use `world`")


def _as_json(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")


class _HandlerHost:
    def __init__(self) -> None:
        self._in, self._out = open(os.dup(0), "rb"), os.dup(1)  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what a handler prints must not mix with a command's own output
        self._root, self._sources = Path(), set[str]()

    def serve(self) -> None:
        sys.addaudithook(_keep_in)
        setup = self._receive()
        self._root = Path(setup["root"])
        handlers = {name: self._load(name) for name in setup["names"]}
        self._send({"ended": 0})
        while True:
            job = self._receive()
            if not (child := os.fork()):
                self._run(handlers[job["name"]], job)
            self._send({"ended": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])})

    def _load(self, name: str) -> _Handler:
        self._sources.add(str(self._root / name.rpartition(":")[0]))
        try:
            handler = load_function(self._root, name)
            if not callable(handler):
                raise TypeError("it is not a function")
        except BaseException as error:  # whatever the user's module raises
            self._finish(self._failure(error) | {"name": name})
        sys.stdout.flush()
        return handler

    def _run(self, handler: _Handler, job: dict[str, Any]) -> NoReturn:
        try:
            signal.signal(signal.SIGALRM, self._give_up)
            signal.setitimer(signal.ITIMER_REAL, job["limit_s"])
            if resource.getrlimit(resource.RLIMIT_CPU)[0] == resource.RLIM_INFINITY:
                resource.setrlimit(resource.RLIMIT_CPU, (_MOST_CPU_S, _MOST_CPU_S))
            random.seed(job["seed"])
            world = World(self._ask, job["seed"], job["now"])
            try:
                value = handler(HandlerCall(tool=job["tool"], arguments=job["arguments"]), world)
                if hasattr(value, "__await__"):
                    import asyncio

                    value = asyncio.run(value)
            except Refused as refusal:
                value = refusal
            self._finish(as_outcome(value) | {"is_fresh": world.used_fresh_values})
        except BaseException as error:  # sys.exit raises no Exception
            self._finish(self._failure(error))
        finally:
            os._exit(1)

    def _ask(self, question: dict[str, Any]) -> dict[str, Any]:
        left_s, _ = signal.setitimer(signal.ITIMER_REAL, 0)  # tooltape's time does not count
        try:
            self._send(question)
            reply = self._receive()
        finally:
            signal.setitimer(signal.ITIMER_REAL, left_s or 0.001)
        if "stop" in reply:  # no exception, which the handler could catch and answer all the same
            self._finish({"failed": reply["stop"], "place": self._place(sys._getframe())})
        return reply

    def _give_up(self, _: int, frame: FrameType | None) -> None:
        self._finish({"hung": True, "place": self._place(frame)})

    def _failure(self, error: BaseException) -> dict[str, Any]:
        place, link = "", error.__traceback__
        while link:
            place = self._line(link.tb_frame, link.tb_lineno) or place
            link = link.tb_next
        try:  # as data, since the sanitizer knows a value by its field
            said = json.loads(json.dumps(error.args, default=str, allow_nan=False))
        except (TypeError, ValueError):
            said = []
        is_plain = not isinstance(error, OSError | SyntaxError)
        said = said if is_plain else [str(error)]
        return {"failed": f"raised {type(error).__name__}", "said": said, "place": place}

    def _place(self, frame: FrameType | None) -> str:
        while frame and not self._line(frame, frame.f_lineno):
            frame = frame.f_back
        return self._line(frame, frame.f_lineno) if frame else ""

    def _line(self, frame: FrameType, number: int) -> str:
        """As `handlers.py:12`, if the frame is the user's own."""
        file = Path(frame.f_code.co_filename)
        is_library = "site-packages" in file.parts or file.is_relative_to(Path(__file__).parents[1])
        if file.is_relative_to(self._root) and not is_library:
            return f"{file.relative_to(self._root)}:{number}"
        return f"{file.name}:{number}" if str(file) in self._sources else ""

    def _receive(self) -> dict[str, Any]:
        if not (line := self._in.readline()):
            os._exit(0)
        message: dict[str, Any] = json.loads(line)
        return message

    def _send(self, message: dict[str, Any]) -> None:
        text = json.dumps(message, default=_as_json, allow_nan=False, ensure_ascii=False)
        data = memoryview(text.encode(errors="replace") + b"\n")
        try:
            while data:
                data = data[os.write(self._out, data) :]
        except BrokenPipeError:
            os._exit(0)

    def _finish(self, outcome: dict[str, Any]) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.flush()
        self._send({"outcome": outcome})
        os._exit(0)


def main() -> None:
    _HandlerHost().serve()
