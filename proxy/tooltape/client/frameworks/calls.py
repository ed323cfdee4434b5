"""One call of a declared tool, in any framework."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from tooltape.client.frameworks.results import UNANNOTATED, packed, unpacked
from tooltape.client.functions import call_tool, call_tool_async
from tooltape.client.signatures import result_annotation, scalar_kind

RESUMED = "$resumed"
"""An argument: what a person said to a tool that paused for them, since its result follows that."""


def is_decorated(function: Any) -> bool:
    """Then `@tooltape.tool` makes the call."""
    return hasattr(function, "__tooltape_tool__")


class LocalCall:
    """Gives the body's own result if it runs, and else the replayed one with its classes."""

    def __init__(
        self, name: str, arguments: Mapping[str, Any], function: Any, call_id: str | None = None
    ) -> None:
        """`function` is the tool's own, if it is known, for its annotation."""
        self._name, self._arguments, self._call_id = name, arguments, call_id
        self._returns = UNANNOTATED
        with suppress(TypeError, ValueError):
            self._returns = result_annotation(function)
        # An imported trace does not tell text from the JSON in it, so its replay must know this.
        self._scalar = self._returns if scalar_kind(self._returns.hint) else Any
        self._real: list[Any] = []

    def make(self, body: Callable[[], Any]) -> Any:
        def run() -> Any:
            return self._kept(body())

        return self._result(call_tool(self._name, self._arguments, run, self._scalar))

    async def make_async(self, body: Callable[[], Awaitable[Any]]) -> Any:
        async def run() -> Any:
            return self._kept(await body())

        return self._result(await call_tool_async(self._name, self._arguments, run, self._scalar))

    def _kept(self, result: Any) -> Any:
        self._real.append(result)
        with suppress(Exception):  # recording must not fail a tool that has run
            return packed(result, self._returns, self._call_id)
        return result

    def _result(self, stored: Any) -> Any:
        return self._real[0] if self._real else unpacked(stored, self._returns, self._call_id)
