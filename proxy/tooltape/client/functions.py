"""Function tools: the decorator, and the two calls that a framework's adapter makes instead.

Outside a run a tool just runs. Under a recorder it runs, and its outcome is stored. In a replay
its body never runs.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, TypeVar, overload

from tooltape.client.finding import find_run
from tooltape.client.signatures import Annotation, arguments_of, defaults_among, result_annotation
from tooltape.errors import TooltapeError

F = TypeVar("F", bound=Callable[..., Any])


def call_tool(
    name: str,
    arguments: Mapping[str, Any],
    body: Callable[[], Any],
    returns: Any = Any,
    effect: str | None = None,
) -> Any:
    """One call of the tool `name`: what `body()` gives or raises, or else what the replay does.

    `arguments` may hold any values. `returns` is a type, or `result_annotation(function)`.
    `effect` is "read" or "write"; tooltape.yaml overrules it, and with neither it is a write.
    """
    if (run := find_run()) is None:
        return body()
    from tooltape.client.invocation import Invocation

    return Invocation(run, name, arguments, returns, effect).carry_out(body)


async def call_tool_async(
    name: str,
    arguments: Mapping[str, Any],
    body: Callable[[], Awaitable[Any]],
    returns: Any = Any,
    effect: str | None = None,
) -> Any:
    """As `call_tool`, for a `body()` that is awaited. It never blocks the event loop."""
    if (run := find_run()) is None:
        return await body()
    from tooltape.client.invocation import Invocation

    return await Invocation(run, name, arguments, returns, effect).carry_out_async(body)


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *, effect: Literal["read", "write"] | None = None, name: str | None = None
) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, effect: str | None = None, name: str | None = None) -> Any:
    """Makes a function a tool that tooltape records and replays. It is a write unless declared."""
    if effect not in (None, "read", "write"):
        raise TooltapeError(f"tooltape.tool: effect must be 'read' or 'write', not {effect!r}")
    # A string annotation may name a class that is defined beside the function, in another one.
    classes = {k: v for k, v in sys._getframe(1).f_locals.items() if isinstance(v, type)}
    if function is None:
        return lambda function: _wrapped(function, name, effect, classes)
    return _wrapped(function, name, effect, classes)


def _wrapped(function: Any, given: str | None, effect: str | None, classes: dict[str, Any]) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(_wrapped(function.__func__, given, effect, classes))
    if not (inspect.isroutine(function) or (given and callable(function))):
        raise TooltapeError(
            f"tooltape.tool takes a function, not a {type(function).__name__}; put it directly "
            "above the `def`, below any framework's decorator, and give options by keyword"
        )
    name, inner = given or function.__name__, inspect.unwrap(function)
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        raise TooltapeError(f"tooltape.tool: {name} is a generator; have it return a list")
    signature = inspect.signature(function)
    returns: Annotation = result_annotation(function, classes)
    file = getattr(inner, "__globals__", {}).get("__file__")
    places = [file] if file else []

    def invocation(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (run := find_run(places)) is None:
            return None
        from tooltape.client.invocation import Invocation

        arguments = arguments_of(signature, args, kwargs)
        made = Invocation(run, name, arguments, returns, effect)
        made.name_defaults(defaults_among(signature, arguments))
        return made

    def call(*args: Any, **kwargs: Any) -> Any:
        if made := invocation(args, kwargs):
            return made.carry_out(lambda: function(*args, **kwargs))
        return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        if made := invocation(args, kwargs):
            return await made.carry_out_async(lambda: function(*args, **kwargs))
        return await function(*args, **kwargs)

    is_async = inspect.iscoroutinefunction(function)
    wrapper: Any = functools.wraps(function)(call_async if is_async else call)
    wrapper.__tooltape_tool__ = name  # so that a framework's adapter does not wrap it again
    return wrapper
