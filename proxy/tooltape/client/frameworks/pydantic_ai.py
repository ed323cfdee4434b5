"""Pydantic AI. A toolset runs its tools in `call_tool`, and every function is in a toolset.

Only the innermost toolset is wrapped, so validation, approval and timeouts run in replay too.
"""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from importlib import import_module
from typing import Any

from tooltape.client.frameworks import declared
from tooltape.client.frameworks.places import for_each_subclass, require_use, uses

_paused: set[str] = set()
"""The ids of the calls whose body has asked for approval."""


def wrap(_: Any) -> None:
    toolsets = import_module("pydantic_ai.toolsets")
    call_function = toolsets.FunctionToolset.call_tool
    require_use(call_function, "call_func")
    outer = toolsets.WrapperToolset, toolsets.CombinedToolset

    @wraps(call_function)
    async def call_wrapped(self: Any, name: str, tool_args: Any, ctx: Any, tool: Any) -> Any:
        twin, body = copy.copy(tool), tool.call_func
        function = getattr(getattr(body, "__self__", None), "function", None)
        twin.call_func = lambda args, ctx: _call(
            name, args, ctx, function, partial(body, args, ctx)
        )
        return await call_function(self, name, tool_args, ctx, twin)

    def wrap_toolset(kind: Any) -> None:
        is_built_in = kind.__module__.startswith("pydantic_ai.")
        has_bodies = kind.__module__ == "pydantic_ai.mcp" or not is_built_in
        if not has_bodies or "call_tool" not in vars(kind) or issubclass(kind, outer):
            return
        if not (issubclass(kind, toolsets.FunctionToolset) and uses(kind.call_tool, "super")):
            kind.call_tool = _wrapped(kind.call_tool)

    toolsets.FunctionToolset.call_tool = call_wrapped
    for_each_subclass(toolsets.AbstractToolset, wrap_toolset)


def _wrapped(body: Callable[..., Awaitable[Any]]) -> Any:
    @wraps(body)
    async def call_tool(self: Any, name: str, tool_args: Any, ctx: Any, tool: Any) -> Any:
        return await _call(
            name, tool_args, ctx, None, partial(body, self, name, tool_args, ctx, tool)
        )

    return call_tool


async def _call(
    name: str, validated: Any, ctx: Any, function: Any, body: Callable[[], Awaitable[Any]]
) -> Any:
    requests = _requests_for(ctx, name)
    if not (local := await declared.first_local(*(part.tool_name for part in requests), name)):
        return await body()
    from tooltape.client.frameworks.calls import RESUMED, LocalCall, is_decorated

    if is_decorated(function):
        return await body()
    request = requests[0] if [part.tool_name for part in requests] == [local] else None
    arguments = dict(request.args_as_dict() if request else validated)
    if ctx.tool_call_id in _paused and ctx.tool_call_approved:
        _paused.remove(ctx.tool_call_id)
        arguments[RESUMED] = ["approved"]
    if request and ctx.tool_call_approved:  # whoever approves may change them
        arguments |= {key: value for key, value in validated.items() if key in arguments}
    try:
        return await LocalCall(local, arguments, function).make_async(body)
    except import_module("pydantic_ai.exceptions").ApprovalRequired:
        _paused.add(ctx.tool_call_id)
        raise


def _requests_for(ctx: Any, name: str) -> list[Any]:
    """The model's own, whose name differs after a prefix or a renaming. Some models repeat ids."""
    for message in reversed(ctx.messages):
        calls = (part for part in message.parts if part.part_kind == "tool-call")
        if found := [part for part in calls if part.tool_call_id == ctx.tool_call_id]:
            return [part for part in found if part.tool_name == name] or found
    return []
