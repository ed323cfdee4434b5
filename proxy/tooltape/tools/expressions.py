"""Jinja expressions over JSON, in a sandbox. Jinja is slow to load, so import this late."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateError, meta
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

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


SANDBOX = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True)


@cache
def compile_condition(text: str) -> Callable[..., Any]:
    """Of an expression over an answer's `result` and `status`. Raises ValueError."""
    remedy = "write it like result.code != 0"
    try:
        condition = SANDBOX.compile_expression(text, undefined_to_none=False)
        names = meta.find_undeclared_variables(SANDBOX.parse(f"{{{{ {text} }}}}"))
    except TemplateError as error:
        raise ValueError(f"'{text}' is not an expression ({error.message}); {remedy}") from error
    if unknown := sorted(names - {"result", "status", "null"}):
        raise ValueError(f"'{unknown[0]}' is neither `result` nor `status`; {remedy}")
    return condition


def holds(text: str, result: Any, status: int) -> bool | None:
    """None if it cannot be evaluated, as when the result lacks a field that it names."""
    try:
        return bool(compile_condition(text)(result=result, status=status, null=None))
    except (TemplateError, ArithmeticError, LookupError, TypeError, ValueError):
        return None
