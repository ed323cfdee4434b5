"""LangChain and LangGraph. Every kind of tool has its body in `_run` and `_arun`.

Validation, callbacks and the handling of errors lie around those, so they run in replay too.
`run` and `arun` are wrapped only to learn the arguments as the model gave them.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from tooltape.client.frameworks import declared
from tooltape.client.frameworks.places import for_each_subclass, require_use
from tooltape.errors import TooltapeError

_GIVEN: ContextVar[tuple[Any, Any, str | None]] = ContextVar("given", default=(None, None, None))
"""The tool that is running, its input, and the id of its call."""
_MARK = "__tooltape_wrapped__"


def wrap(tools: Any) -> None:
    base = tools.BaseTool
    require_use(base.run, "_run")
    require_use(base.arun, "_arun")
    require_use(base._arun, "_run")
    if not hasattr(base, "tool_call_schema"):
        raise AttributeError("BaseTool has no tool_call_schema")
    run, arun = base.run, base.arun

    @wraps(run)
    def noting_run(tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
        _refuse_if_unwrapped(tool, tool._run)
        token = _GIVEN.set((tool, tool_input, options.get("tool_call_id")))
        try:
            return run(tool, tool_input, *args, **options)
        finally:
            _GIVEN.reset(token)

    @wraps(arun)
    async def noting_arun(tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
        is_inherited = getattr(tool._arun, "__func__", None) is base._arun
        _refuse_if_unwrapped(tool, tool._run if is_inherited else tool._arun)
        token = _GIVEN.set((tool, tool_input, options.get("tool_call_id")))
        try:
            return await arun(tool, tool_input, *args, **options)
        finally:
            _GIVEN.reset(token)

    def wrap_bodies(kind: Any) -> None:
        for name, wrapper in (("_run", _wrapped), ("_arun", _wrapped_async)):
            body = inspect.getattr_static(kind, name)  # a mixin may bring it
            if inspect.isfunction(body) and body is not getattr(base, name) and not _is_ours(body):
                wrapped = wrapper(body)
                setattr(wrapped, _MARK, wrapped.__code__)
                setattr(kind, name, wrapped)

    base.run, base.arun = noting_run, noting_arun
    for_each_subclass(base, wrap_bodies)


def _is_ours(body: Any) -> bool:
    """`functools.wraps` copies a mark to other functions, but not their code."""
    return getattr(body, _MARK, None) is getattr(body, "__code__", False)


def _refuse_if_unwrapped(tool: Any, body: Any) -> None:
    if not hasattr(body, _MARK) and declared.is_local(tool.name) and not declared.is_recording():
        raise TooltapeError(
            f"{tool.name} did not run: tooltape cannot wrap it; make its _run and _arun "
            "ordinary methods of its class"
        )


def _wrapped(body: Callable[..., Any]) -> Any:
    @wraps(body)
    def run(tool: Any, /, *args: Any, **options: Any) -> Any:
        function = getattr(tool, "func", None) or body
        if declared.is_local(tool.name) and (call := _call(tool, function, args, options)):
            return call.make(lambda: body(tool, *args, **options))
        return body(tool, *args, **options)

    return run


def _wrapped_async(body: Callable[..., Any]) -> Any:
    @wraps(body)
    async def arun(tool: Any, /, *args: Any, **options: Any) -> Any:
        function = getattr(tool, "coroutine", None) or getattr(tool, "func", None) or body
        is_local = await declared.first_local(tool.name)
        if is_local and (call := _call(tool, function, args, options)):
            return await call.make_async(lambda: body(tool, *args, **options))
        return await body(tool, *args, **options)

    return arun


def _call(tool: Any, function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    from tooltape.client.frameworks.calls import is_decorated
    from tooltape.client.frameworks.langgraph import GraphCall

    if is_decorated(function):
        return None
    running, given, call_id = _GIVEN.get()
    if running is not tool:
        given, call_id = args[0] if args else options, None
    return GraphCall(tool, _arguments(tool, given), function, call_id)


def _arguments(tool: Any, given: Any) -> dict[str, Any]:
    """Without what is injected, which the schema for the model leaves out."""
    from tooltape.client.signatures import arguments_of

    schema = tool.tool_call_schema
    if not isinstance(given, dict):
        return {next(iter(tool.args), "input"): given}
    hidden = {"run_manager", "callbacks", *getattr(tool, "_injected_args_keys", ())}
    if not isinstance(schema, dict):
        hidden |= _fields(tool.get_input_schema()) - _fields(schema)
    shown = {name: value for name, value in given.items() if name not in hidden}
    return arguments_of(inspect.signature(lambda **_: None), (), shown)  # drops any context


def _fields(schema: Any) -> set[str]:
    return set(schema.model_fields if hasattr(schema, "model_fields") else schema.__fields__)
