"""What a function's signature says: the arguments of a call, and the type of its result."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

_FRAMEWORKS = re.compile(r"agents|pydantic_ai|lang(chain|graph)\w*|(fast)?mcp|google|llama_index")
_CONTEXTS = "RunContext|RunContextWrapper|ToolContext|ToolRuntime"
_CONTEXT_CLASS = re.compile(rf"{_CONTEXTS}|Context|Runtime|(Async)?CallbackManager\w*")
# By annotation, since the value may be plain data, or a test's double.
_INJECTED = re.compile(
    rf"\b({_CONTEXTS}|RunnableConfig|Injected(ToolArg|ToolCallId|State|Store))\b"
)
_COMPARED = (str, int, float, list, tuple, dict)
_NUMBERS = {"int", "float", "bool"}


class Annotation(NamedTuple):
    """A type as it was written, with the names that its strings may use."""

    hint: Any
    module: dict[str, Any]
    nearby: Mapping[str, Any]


def result_annotation(function: Any, nearby: Mapping[str, Any] | None = None) -> Annotation:
    """Strings in it are looked up only when a result is replayed."""
    hint = inspect.signature(function).return_annotation
    module = getattr(inspect.unwrap(function), "__globals__", {})
    return Annotation(Any if hint is inspect.Signature.empty else hint, module, nearby or {})


def arguments_of(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """By name, with the defaults, and without `self`, `cls` or a framework's context."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    arguments: dict[str, Any] = {}
    for position, (name, value) in enumerate(bound.arguments.items()):
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments.update(value)
        elif (position or name not in ("self", "cls")) and not _is_injected(parameter):
            arguments[name] = value
    return {name: value for name, value in arguments.items() if not _is_context(type(value))}


def defaults_among(signature: inspect.Signature, arguments: Mapping[str, Any]) -> list[str]:
    """The arguments that have their default, whether the signature or a framework put it there."""
    pairs = (
        (n, p.default, arguments[n]) for n, p in signature.parameters.items() if n in arguments
    )
    return [
        name
        for name, default, value in pairs
        if value is default or (type(value) is type(default) in _COMPARED and value == default)
    ]


def scalar_kind(hint: Any) -> str | None:
    """`text` or `number`, if the annotation allows nothing else but None."""
    return _scalar_kind(str(hint))


@lru_cache(maxsize=1024)
def _scalar_kind(spelled: str) -> str | None:
    names = set(re.findall(r"\w+", spelled)) - {"class", "typing", "Optional", "None"}
    return "text" if names == {"str"} else "number" if names and names <= _NUMBERS else None


def _is_injected(parameter: inspect.Parameter) -> bool:
    return bool(_INJECTED.search(str(parameter.annotation)))


def _is_context(own: type) -> bool:
    return own not in _COMPARED and any(
        _CONTEXT_CLASS.fullmatch(kind.__name__.partition("[")[0])
        and _FRAMEWORKS.fullmatch(kind.__module__.partition(".")[0])
        for kind in own.__mro__
    )
