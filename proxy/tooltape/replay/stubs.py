"""Stubs: answers that the user declares, over a JSON state of their own."""

import re
from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import Annotated, Any, Self, get_args

from msgspec.structs import replace
from pydantic import Field, model_validator

from tooltape.config_files import Many, Settings
from tooltape.tools.call import StepType, ToolCall
from tooltape.tools.selection import includes, is_named
from tooltape.wire import jsontext
from tooltape.wire.message import Response

_PLAIN_NAME = re.compile(r"[\w.-]+")


class Stub(Settings):
    """An answer that the user declares, and what it does to the state."""

    tool: Many[str]
    """Tool names, with `*` wildcards."""
    arguments: dict[str, Any] = {}
    """Only calls whose arguments include these."""
    when: str | None = None
    """Only when this expression is true. One that reads something undefined is not."""
    set: dict[str, Any] = {}
    """New values for dotted paths in the state."""
    append: dict[str, Any] = {}
    """New items for lists in the state."""
    delete: Many[str] = []
    """Paths to remove from the state."""
    result: Any = None
    """The tool's result. Its templates see the state after the changes."""
    error: str | None = None
    """Instead of a result, a failure in the protocol's own form."""
    status: Annotated[int, Field(ge=200, le=599)] | None = None
    """The HTTP status, if it is not the usual one."""
    headers: dict[str, str] = {}
    """Further headers of the answer."""

    @property
    def condition(self) -> str:
        return "{{" + (self.when or "true").strip().removeprefix("{{").removesuffix("}}") + "}}"

    @model_validator(mode="after")
    def _templates_compile(self) -> Self:
        from tooltape.replay.templates import compile_template  # Jinja is slow to load

        parts = [self.condition, self.model_dump(exclude={"tool", "arguments", "when"})]
        for path, leaf in jsontext.leaves(parts):
            for text in (*path, leaf):
                if isinstance(text, str):
                    compile_template(text)
        return self


class StubError(Exception):
    """A stub's template failed on this call."""


class Stubs:
    """The stubs of one run, with their state."""

    def __init__(self, stubs: Sequence[Stub], state: dict[str, Any], seed: int) -> None:
        self.state: dict[str, Any] = jsontext.parse(jsontext.dump(state))
        self._stubs, self._seed = stubs, seed

    @property
    def tool_names(self) -> list[str]:
        """Those that could be an MCP tool's: no pattern, route or type of step."""
        names = (name for stub in self._stubs for name in stub.tool)
        return [n for n in names if _PLAIN_NAME.fullmatch(n) and n not in get_args(StepType)]

    def answer(self, call: ToolCall, attempt: int, *, commit: bool) -> Response | None:
        """From the first stub that fits. The state changes only if the whole stub works."""
        for number, stub in enumerate(self._stubs, 1):
            if is_named(call, stub.tool) and includes(call.arguments, stub.arguments):
                random = Random(f"{self._seed}/{call.key.hex()}/{attempt}")
                context = call.arguments | {"args": call.arguments, "arguments": call.arguments}
                context |= {"state": self.state, "new_id": random.randbytes(6).hex()}
                try:
                    if _holds(stub, context):
                        return self._apply(stub, call, context, commit)
                except Exception as error:  # whatever a user's template raises
                    raise StubError(f"stub {number} for {call.name} failed: {error}") from None
        return None

    def _apply(self, stub: Stub, call: ToolCall, context: dict[str, Any], commit: bool) -> Response:
        from tooltape.replay.templates import render

        state = _changed(stub, self.state, context)
        context = {**context, "state": state}
        if stub.error is None:
            response = call.answer_with(render({} if stub.result is None else stub.result, context))
        else:
            response = call.tool_error(str(render(stub.error, context)))
        for name, value in render(stub.headers, context).items():
            response = response.with_header(name, str(value))
        if commit:
            self.state = state
        return replace(response, status=stub.status or response.status)


def _holds(stub: Stub, context: dict[str, Any]) -> bool:
    from jinja2 import UndefinedError

    from tooltape.replay.templates import compile_template

    try:
        return bool(compile_template(stub.condition)(context))
    except UndefinedError:
        return False


def _changed(stub: Stub, state: dict[str, Any], context: dict[str, Any]) -> dict[str, Any]:
    from tooltape.replay.templates import render, render_path

    if stub.set or stub.append or stub.delete:
        state = deepcopy(state)

    def slot(path: str) -> tuple[Any, Any]:
        *steps, last = render_path(path, context)
        holder: Any = state
        for step in steps:
            holder = holder[int(step)] if isinstance(holder, list) else holder.setdefault(step, {})
        return holder, int(last) if isinstance(holder, list) else last

    for path, template in stub.set.items():
        holder, key = slot(path)
        holder[key] = render(template, context)
    for path, template in stub.append.items():
        holder, key = slot(path)
        holder.setdefault(key, []).append(render(template, context))
    for holder, key in map(slot, stub.delete):
        if isinstance(holder, list) or key in holder:
            del holder[key]
    return state
