"""A function tool's call. `client/protocol.py` says how it travels.

POST http://functions.tooltape.invalid/refund   {"order_id": 7}
200   the result, as JSON
500   {"error": {"exception": "builtins.KeyError", "message": "7"}}
"""

from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote

from tooltape.client.protocol import EFFECT_HEADER, FUNCTIONS
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.settings import ToolSettings
from tooltape.wire.message import Response, json_response


@dataclass(kw_only=True)
class FunctionCall(ToolCall):
    """A call of a function in the agent's own process."""

    protocol: ClassVar[str] = "function"

    def answer_with(self, result: Any) -> Response:
        return json_response(200, result)


def read_function_call(rest: ToolCall, settings: ToolSettings) -> FunctionCall | None:
    request = rest.request
    if request.origin != FUNCTIONS:
        return None
    name, arguments = unquote(request.path[1:]), request.json()
    tool = settings.tools.get(name, UNDECLARED)
    is_read = request.header(EFFECT_HEADER.lower()) == "read"
    return FunctionCall(
        request=request,
        name=name,
        arguments=arguments if isinstance(arguments, dict) else {},
        effect=tool.effect or ("read" if is_read else "write"),
        address=("POST", FUNCTIONS, name),
        tool=tool,
    )
