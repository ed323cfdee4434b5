"""The OpenAI Agents SDK. A `FunctionTool` has its body in `on_invoke_tool`.

`function_tool` puts an invoker there, which turns an exception into text for the model. The call
is made inside it, so that a failure is stored as one, and a fault meets `failure_error_function`.
"""

from __future__ import annotations

import copy
import json
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from tooltape.client.frameworks import declared
from tooltape.client.frameworks.places import require_use

_wrappers: WeakValueDictionary[tuple[int, int], Any] = WeakValueDictionary()
"""By tool and body. The SDK compares a tool's body by identity after an approval."""


def wrap(agents: Any) -> None:
    invoker = import_module("agents.tool")._FailureHandlingFunctionToolInvoker
    invoke = invoker.__call__
    require_use(invoke, "_invoke_tool_impl")
    require_use(invoke, "_function_tool")
    if "on_invoke_tool" not in agents.FunctionTool.__dataclass_fields__:
        raise AttributeError("FunctionTool has no on_invoke_tool")

    @wraps(invoke)
    async def invoke_wrapped(self: Any, ctx: Any, input: str) -> Any:
        twin, body = copy.copy(self), self._invoke_tool_impl
        function = getattr(self._function_tool, "__wrapped__", None)
        twin._invoke_tool_impl = lambda *given: _call(self._function_tool, body, function, *given)
        return await invoke(twin, ctx, input)

    invoker.__call__ = invoke_wrapped
    agents.FunctionTool.on_invoke_tool = _BodyField()


class _BodyField:
    """Wraps the body of a `FunctionTool` that was made by hand, also before tooltape came."""

    def __set__(self, tool: Any, body: Any) -> None:
        is_wrapper = getattr(body, "__globals__", None) is globals()  # from a copy of a tool
        vars(tool)["on_invoke_tool"] = body.__wrapped__ if is_wrapper else body

    def __get__(self, tool: Any, kind: Any = None) -> Any:
        if tool is None or "on_invoke_tool" not in vars(tool):
            raise AttributeError("on_invoke_tool")  # or a dataclass would take this for a default
        body = vars(tool)["on_invoke_tool"]
        if type(body).__module__.startswith("agents."):  # an invoker
            return body

        @wraps(body)
        async def wrapper(ctx: Any, input: str) -> Any:
            return await _call(tool, body, body, ctx, input)

        return _wrappers.setdefault((id(tool), id(body)), wrapper)


async def _call(tool: Any, body: Any, function: Any, ctx: Any, text: str) -> Any:
    if not await declared.first_local(tool.name):
        return await body(ctx, text)
    from tooltape.client.frameworks.calls import LocalCall, is_decorated

    if is_decorated(function):
        return await body(ctx, text)
    return await LocalCall(tool.name, _arguments(text), function).make_async(
        lambda: body(ctx, text)
    )


def _arguments(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(arguments := json.loads(text or "{}"), dict):
            return arguments
    return {"input": text}
