"""Templates in stubs. Only the stub's own text is ever compiled; arguments stay data."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateError, Undefined
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

_ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.DOTALL)
_PATH_STEP = re.compile(r"(?:\{\{.*?\}\}|[^.])+")
_LONGEST_REPETITION = 1_000_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj:  # `order.items` is the order's, not dict's
            return obj[attribute]
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict):  # JSON's keys are text, and an argument never names a method
            return obj.get(str(argument), self.undefined(obj=obj, name=argument))
        if isinstance(argument, str):
            return self.undefined(obj=obj, name=argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        repeats = isinstance(left, str | list) or isinstance(right, str | list)
        count = max((side for side in (left, right) if isinstance(side, int)), default=0)
        if (repeats and count > _LONGEST_REPETITION) or (operator == "**" and right > 100):
            raise SecurityError("the result would be too large")
        return super().call_binop(context, operator, left, right)


_sandbox = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True)


@cache
def compile_template(text: str) -> Callable[..., Any]:
    """A lone `{{ expression }}` keeps its type; anything else gives text. Raises ValueError."""
    try:
        if alone := _ONE_EXPRESSION.fullmatch(text):
            return _sandbox.compile_expression(alone[1], undefined_to_none=False)
        return _sandbox.from_string(text).render
    except TemplateError as error:
        raise ValueError(f"bad template ({error.message})") from error


def render(template: Any, context: Mapping[str, Any]) -> Any:
    """Fill in each string of a JSON value. The result shares nothing with the context."""
    if isinstance(template, dict):
        return {str(render(key, context)): render(item, context) for key, item in template.items()}
    if isinstance(template, list):
        return [render(item, context) for item in template]
    if isinstance(template, str) and "{" in template:
        return _as_json(compile_template(template)(context))
    return template


def render_path(path: str, context: Mapping[str, Any]) -> list[str]:
    """Split before it is filled in, so a dot in an argument leads nowhere else."""
    return [str(render(step, context)) for step in _PATH_STEP.findall(path)]


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, str | Undefined):
        return str(value)  # raises for what is undefined
    if value is None or isinstance(value, int | float):
        return value
    return [_as_json(item) for item in value]
