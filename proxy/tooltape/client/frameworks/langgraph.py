"""The call of a LangChain tool, which may steer a graph by raising `interrupt` or a `Command`."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from tooltape.client.frameworks.calls import RESUMED, LocalCall
from tooltape.client.frameworks.results import UNANNOTATED, packed, unpacked

_paused: set[str | None] = set()
"""The ids of the calls that wait for a person."""


class GraphSignal(Exception):  # noqa: N818
    """An `interrupt` or a `command` for the parent graph, as a cassette holds it."""

    def __init__(self, kind: str, value: Any) -> None:
        super().__init__(kind)
        self.value = value


class GraphCall:
    """A `LocalCall` whose signals to the graph are stored, and raised again in replay."""

    def __init__(
        self, tool: Any, arguments: dict[str, Any], function: Any, call_id: str | None
    ) -> None:
        self._has_artifact = tool.response_format == "content_and_artifact"
        self._call_id, self._has_run = call_id, False
        self._answers = _answers() if call_id in _paused else []
        resumed = {RESUMED: self._answers} if self._answers else {}
        self._call = LocalCall(tool.name, {**arguments, **resumed}, function, call_id)

    def make(self, body: Callable[[], Any]) -> Any:
        def run() -> Any:
            with self._storing_signals():
                return body()

        try:
            return self._finished(self._call.make(run))
        except GraphSignal as signal:
            raise self._raised_for(signal) from None

    async def make_async(self, body: Callable[[], Awaitable[Any]]) -> Any:
        async def run() -> Any:
            with self._storing_signals():
                return await body()

        try:
            return self._finished(await self._call.make_async(run))
        except GraphSignal as signal:
            raise self._raised_for(signal) from None

    @contextmanager
    def _storing_signals(self) -> Iterator[None]:
        self._has_run = True
        try:
            yield
        except Exception as error:
            errors = sys.modules.get("langgraph.errors")
            if errors and isinstance(error, errors.ParentCommand):
                kind, value = "command", error.args[0]
            elif errors and isinstance(error, errors.GraphInterrupt) and error.args[0]:
                kind, value = "interrupt", error.args[0][0].value
            else:
                raise
            raise GraphSignal(kind, packed(value, UNANNOTATED, self._call_id)) from error

    def _raised_for(self, signal: GraphSignal) -> BaseException:
        is_interrupt = signal.args == ("interrupt",)
        if is_interrupt:
            _paused.add(self._call_id)
        if signal.__cause__:
            return signal.__cause__
        value = unpacked(signal.value, UNANNOTATED, self._call_id)
        while is_interrupt:  # it returns each answer that was given already, and then raises
            import_module("langgraph.types").interrupt(value)
        command: BaseException = import_module("langgraph.errors").ParentCommand(value)
        return command

    def _finished(self, result: Any) -> Any:
        _paused.discard(self._call_id)
        if self._has_run:
            return result
        for _ in self._answers:  # takes them, as the body would have
            import_module("langgraph.types").interrupt(None)
        if self._has_artifact and not isinstance(result, tuple):  # from a stub, say
            return (
                tuple(result) if isinstance(result, list) and len(result) == 2 else (result, None)
            )
        return result


def _answers() -> list[Any]:
    """Those that `interrupt` would return in this node."""
    try:
        config = import_module("langgraph.config").get_config()
    except RuntimeError:  # outside a graph
        return []
    if (scratchpad := config["configurable"].get("__pregel_scratchpad")) is None:
        return []
    newest = scratchpad.get_null_resume(False)
    return [*scratchpad.resume, *([] if newest is None else [newest])]
