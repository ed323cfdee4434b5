"""Templates in stubs. Only the stub's own text is ever compiled; arguments stay data."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from jinja2 import TemplateError, Undefined

from tooltape.tools.expressions import SANDBOX

_ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.DOTALL)
_PATH_STEP = re.compile(r"(?:\{\{.*?\}\}|[^.])+")


@cache
def compile_template(text: str) -> Callable[..., Any]:
    """A lone `{{ expression }}` keeps its type; anything else gives text. Raises ValueError."""
    try:
        if alone := _ONE_EXPRESSION.fullmatch(text):
            return SANDBOX.compile_expression(alone[1], undefined_to_none=False)
        return SANDBOX.from_string(text).render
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
