"""mitmproxy asks every addon for every hook, some ninety times a call. This asks once."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any

from mitmproxy import addonmanager, exceptions, hooks


class HookTable(addonmanager.AddonManager):
    """Calls the same hooks in the same order. All addons must be added before the first event."""

    def __init__(self, master: Any) -> None:
        super().__init__(master)  # type: ignore[no-untyped-call]
        self._by_name: dict[str, list[Callable[..., object]]] = {}

    async def trigger_event(self, event: hooks.Hook) -> None:
        if (functions := self._by_name.get(event.name)) is None:
            found = (getattr(each, event.name, None) for each in addonmanager.traverse(self.chain))
            functions = self._by_name[event.name] = [each for each in found if callable(each)]
        arguments = event.args()
        for function in functions:
            try:
                with addonmanager.safecall():
                    if (result := function(*arguments)) is not None and isawaitable(result):
                        await result
            except exceptions.AddonHalt:
                return
