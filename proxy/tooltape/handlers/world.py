"""What a handler is given, and what it may raise."""

from collections.abc import Callable
from datetime import datetime
from random import Random
from types import SimpleNamespace
from typing import Any

Ask = Callable[[dict[str, Any]], dict[str, Any]]


class Refused(Exception):  # noqa: N818 - it is the API's answer, and no error of the handler's
    """The API's refusal of a call. A handler raises it, and then changes nothing."""

    def __init__(self, status: int, body: Any = None) -> None:
        if not (isinstance(status, int) and 200 <= status <= 599):
            raise TypeError("Refused takes an HTTP status first, as in Refused(409, body)")
        super().__init__(status, body)
        self.status, self.body = int(status), body


class HandlerCall(SimpleNamespace):
    """The call that a handler answers."""

    tool: str
    arguments: dict[str, Any]


def as_outcome(value: Any) -> dict[str, Any]:
    """A result or a refusal, as it travels between the processes."""
    if isinstance(value, Refused):
        return {"refused": value.status, "result": value.body}
    return {"result": value}


class World:
    """The API's data as its reads show it, for the length of one call."""

    def __init__(self, ask: Ask, seed: str, now: str) -> None:
        self._ask, self._random, self._now = ask, Random(seed), datetime.fromisoformat(now)
        self.used_fresh_values = False

    def read(self, tool: str, /, **arguments: Any) -> Any:
        """A copy of that read's result now. If the API refused the read, this raises `Refused`."""
        reply = self._ask({"read": tool, "arguments": arguments})
        if "refused" in reply:
            raise Refused(reply["refused"], reply["result"])
        return reply["result"]

    def results(self, tool: str, /, **arguments: Any) -> list[Any]:
        """The result of each known read that has these arguments, among any others.

        Unlike `read`, it also takes one that a recorded write may have changed.
        """
        return list(self._ask({"results": tool, "arguments": arguments})["results"])

    def put(self, tool: str, result: Any, /, **arguments: Any) -> None:
        """Set that read's result for the rest of the run. A `Refused` makes it a refusal."""
        self._ask({"put": tool, "arguments": arguments, **as_outcome(result)})

    def new_id(self) -> str:
        """Twelve hex digits, seeded."""
        self.used_fresh_values = True
        return self._random.randbytes(6).hex()

    @property
    def now(self) -> datetime:
        """The recording's time, in UTC. In a result it stands in ISO 8601."""
        self.used_fresh_values = True
        return self._now
