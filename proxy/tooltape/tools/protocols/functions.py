"""A function tool's call. `client/protocol.py` says how it travels.

POST http://functions.tooltape.invalid/refund   {"order_id": 7}
200   the result, as JSON
500   {"error": {"exception": "builtins.KeyError", "message": "7"}}
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote

from tooltape.client.protocol import (
    EFFECT_HEADER,
    FUNCTIONS,
    OPAQUE_HEADER,
    TYPES_KEY,
    UNSTORED_HEADER,
    VALUE_KEY,
)
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.schema.outline import as_dict
from tooltape.tools.settings import ToolSettings
from tooltape.wire.message import Exchange, Response, json_response

_TYPE_NAME = re.compile(r"<\w+\.\S+>")


@dataclass(kw_only=True)
class FunctionCall(ToolCall):
    """A call of a function in the agent's own process."""

    protocol: ClassVar[str] = "function"

    @property
    def matched_by_type(self) -> list[str]:
        """The paths of the values that count, though only their type is known."""
        names = map(unquote, (self.request.header(OPAQUE_HEADER.lower()) or "").split(","))
        paths = (path for name in names for path in _type_names_in(self.counted.get(name), name))
        return list(dict.fromkeys(paths))

    def answer_with(self, result: Any) -> Response:
        return json_response(200, result)

    def result(self, response: Response) -> Any:
        return _without_types(super().result(response))

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        def keeping_types(stored: Any) -> Any:
            edited = edit(_without_types(stored))
            if TYPES_KEY not in as_dict(stored):
                return edited
            fields = edited if isinstance(edited, dict) else {VALUE_KEY: edited}
            return fields | {TYPES_KEY: stored[TYPES_KEY]}

        return super().edit_result(response, keeping_types)

    def accepts(self, recorded: Exchange) -> bool:
        return not is_unstored(recorded) and super().accepts(recorded)

    def details(self, response: Response | None) -> dict[str, Any]:
        """The agent saw an exception, and no HTTP status."""
        failed = response is not None and response.status in (400, 500)
        error = as_dict(as_dict(response.json()).get("error")) if response and failed else {}
        is_raised = "exception" in error or error.get("type") == "tool_error"
        return {"error": "tool_error"} if is_raised else {}


def _type_names_in(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _type_names_in(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _type_names_in(item, f"{path}[*]")
    elif isinstance(value, str) and _TYPE_NAME.fullmatch(value):
        yield path


def _without_types(stored: Any) -> Any:
    """Faults, graders and handlers see the data alone."""
    if TYPES_KEY not in as_dict(stored):
        return stored
    return stored.get(VALUE_KEY, {key: item for key, item in stored.items() if key != TYPES_KEY})


def is_unstored(recorded: Exchange) -> bool:
    """Whether the function returned something that is not data."""
    return bool(recorded.response and recorded.response.header(UNSTORED_HEADER.lower()))


def read_function_call(rest: ToolCall, settings: ToolSettings) -> FunctionCall | None:
    request = rest.request
    if request.origin != FUNCTIONS:
        return None
    name, arguments = unquote(request.path[1:]), request.json()
    tool = settings.tools.get(name, UNDECLARED)
    effect = tool.effect or request.header(EFFECT_HEADER.lower())
    return FunctionCall(
        request=request,
        name=name,
        arguments=arguments if isinstance(arguments, dict) else {},
        effect="read" if effect == "read" else "write",
        declared=bool(effect),
        address=("POST", FUNCTIONS, name),
        tool=tool,
    )
