"""How a case names the calls that it expects or forbids."""

from typing import Annotated, Any

from pydantic import BeforeValidator, field_validator

from tooltape.config_files import Settings
from tooltape.tools.arguments import counted_arguments
from tooltape.tools.call import UNDECLARED
from tooltape.tools.selection import call_fits, check_comparisons, includes
from tooltape.tools.settings import Tool
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_LONGEST_QUOTE = 160


class _CallPattern(Settings):
    tool: str
    """A tool's name, with `*` wildcards."""
    arguments: dict[str, Any] = {}
    """What the call's arguments must include."""

    _comparisons_are_known = field_validator("arguments")(check_comparisons)

    def fits(self, step: Step) -> bool:
        return self.fits_call(step.tool, step.arguments)

    def fits_call(self, tool: str, arguments: dict[str, Any], *, in_any_item: bool = False) -> bool:
        is_named = call_fits(tool, arguments, [self.tool])
        return is_named and includes(arguments, self.arguments, in_any_item=in_any_item)

    def __str__(self) -> str:
        return _call(self.tool, self.arguments)


CallPattern = Annotated[
    _CallPattern,
    BeforeValidator(
        lambda v: {"tool": v} if isinstance(v, str) else v,
        json_schema_input_type=str | _CallPattern,
    ),
]


def calls_with(arguments: dict[str, Any]) -> CallPattern:
    """Of any tool. They are a call's own arguments, so no slip in them is refused."""
    return _CallPattern.model_construct(tool="*", arguments=arguments)


def _call(tool: str, arguments: dict[str, Any]) -> str:
    text = " ".join([tool, *(f"{key}={jsontext.dump(value)}" for key, value in arguments.items())])
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def describe(step: Step) -> str:
    return f"{_call(step.tool, step.arguments)} (step {step.index})"


def identity(step: Step) -> bytes:
    """Equal for a call and its repeats, whatever their wording, fresh ids, times and keys."""
    tool = Tool(idempotency_key=step.key_field) if step.key_field else UNDECLARED
    if step.wording:
        tool = tool.model_copy(update={"ignore": step.wording})
    spelled = jsontext.canonical([step.tool, counted_arguments(step.arguments, tool)])
    for text in sorted(step.varying or (), key=len, reverse=True):
        spelled = spelled.replace(jsontext.canonical(text)[1:-1], b"")
    return spelled
