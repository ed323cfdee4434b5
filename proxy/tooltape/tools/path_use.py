"""Which paths in `ignore`, `match` and `loose` fit no call, and so do nothing."""

from collections.abc import Iterator
from typing import Any

from tooltape.tools.call import ToolCall
from tooltape.tools.documents import with_documents_opened
from tooltape.tools.field_paths import is_found
from tooltape.tools.models.request_body import essence
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.settings import ToolSettings

_SETTINGS = ("ignore", "match", "loose")


class PathUse:
    """Strikes off each declared path as a call is seen to have it."""

    def __init__(self, settings: ToolSettings) -> None:
        self._idle = {
            name: paths
            for name, tool in settings.tools.items()
            if (paths := [(key, path) for key in _SETTINGS for path in getattr(tool, key)])
        }
        self._called: set[str] = set()

    def is_open(self, tool: str | None = None) -> bool:
        """Whether this tool, or one in this batch, or else any, has a path yet to be seen."""
        names = self._idle if tool is None else (tool, *tool.split("+"))
        return any(map(self._idle.get, names))

    def see_call(self, call: ToolCall) -> None:
        if self._idle:
            for member in call.members if isinstance(call, Batch) else [call]:
                self.see(member.name, member.arguments, is_model=member.protocol == "model")

    def see(self, tool: str, arguments: dict[str, Any], *, is_model: bool) -> None:
        if not (idle := self._idle.get(tool)):
            return
        self._called.add(tool)
        opened = essence(arguments) if is_model else with_documents_opened(arguments)
        forms = arguments, opened, {"calls": [arguments]}
        self._idle[tool] = [
            (key, path) for key, path in idle if not any(is_found(path, form) for form in forms)
        ]

    def idle(self) -> Iterator[tuple[str, str, str]]:
        """The tool, the setting and the path. Of a tool that nothing calls, nothing is known."""
        return ((tool, *entry) for tool in sorted(self._called) for entry in self._idle[tool])
