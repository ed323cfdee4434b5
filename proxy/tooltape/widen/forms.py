"""The ways in which each read can be called: as the run called it, or as it is declared."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tooltape.client.protocol import is_local
from tooltape.tools.building import RequestBuilder
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.conventions import (
    ACTION_FIELDS,
    ACTION_PARAMETER,
    CREDENTIAL_ARGUMENTS,
    SAFE_METHODS,
    SHAPING_ARGUMENTS,
    is_id_field,
)
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.routes import Route
from tooltape.tools.schema.operation import Layout
from tooltape.tools.schema.outline import as_dict, as_list, outline
from tooltape.widen.values import Scalar, is_value, label, noun_in
from tooltape.wire.fields import snake
from tooltape.wire.jsontext import leaves

UNKNOWN_ARGUMENTS = "nothing says which arguments it has; list them under `takes`"
_LOCAL = "it runs beside the agent, so only a recording of the agent can hold it"
_NOT_DECLARED = "nothing declares it a read; list it under `tools`"
_SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")


class Parameter(NamedTuple):
    """An argument that may get other values."""

    path: tuple[str | int, ...]
    label: str
    kind: type | None = None
    """`str` or `int`, where that is known."""
    choices: tuple[Scalar, ...] = ()

    def fitted(self, value: Scalar) -> Scalar | None:
        if self.choices and value not in self.choices:
            return None
        if self.kind is int:
            return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None
        return str(value) if self.kind is str else value


@dataclass
class Form:
    """One set of arguments with which a read can be called."""

    tool: str
    parameters: tuple[Parameter, ...]
    example: ToolCall | None = None
    sent: list[tuple[Scalar, ...]] = field(default_factory=list)
    """The values with which the run called it."""
    is_guess: bool = False
    """Whether it may need arguments of which nothing is known."""

    def arguments(self, values: Sequence[Scalar]) -> dict[str, Any]:
        arguments = deepcopy(self.example.counted) if self.example else {}
        for parameter, value in zip(self.parameters, values, strict=True):
            holder: Any = arguments
            for step in parameter.path[:-1]:
                holder = holder[step]
            holder[parameter.path[-1]] = value
        return arguments


class Forms:
    """The forms of all declared reads, and why the other reads have none."""

    def __init__(
        self, catalog: Catalog, builder: RequestBuilder, calls: Sequence[ToolCall]
    ) -> None:
        self._catalog, self._operations = catalog, builder.operations
        self.uncallable: dict[str, str] = {}
        self._schemas = {tool.name: tool.input_schema for tool in catalog.listed_tools}
        for call in calls:
            if call.type == "model_call":
                offered = dict(_offered(call.request.json()))
                self._schemas = offered | self._schemas
        local = {call.name for call in calls if is_local(call.request.origin)}
        local |= {name for name, tool in catalog.settings.tools.items() if tool.local}
        self.all = list(self._recorded(calls))
        for tool in self._declared_reads():
            if tool in local:
                self.uncallable[tool] = _LOCAL
            else:
                self._add_declared(tool)
        for form in self.all:
            self.uncallable.pop(form.tool, None)

    def _recorded(self, calls: Sequence[ToolCall]) -> Iterator[Form]:
        forms: dict[tuple[Any, ...], Form] = {}
        for call in calls:
            if call.type != "tool_call" or call.effect != "read" or isinstance(call, Batch):
                continue
            if is_local(call.request.origin):
                self.uncallable[call.name] = _LOCAL
                continue
            if not call.declared:
                self.uncallable[call.name] = _NOT_DECLARED
                continue
            found = dict(self._parameters_of(call))
            identity = repr(call.address), call.name, *sorted(repr(each.path) for each in found)
            form = forms.setdefault(identity, Form(call.name, tuple(found)))
            form.example = call  # the latest, whose credentials are the freshest
            by_path = {parameter.path: value for parameter, value in found.items()}
            form.sent.append(tuple(by_path[parameter.path] for parameter in form.parameters))
        yield from forms.values()

    def _parameters_of(self, call: ToolCall) -> Iterator[tuple[Parameter, Scalar]]:
        route = Route.parse(call.tool.route).query if call.tool.route else {}
        fixed = {ACTION_PARAMETER, *route, *self._catalog.settings.match_headers}
        template = str(call.address[2]) if call.protocol == "rest" else ""
        for path, value in leaves(call.counted):
            if not is_value(value) or path[0] in fixed or snake(str(path[-1])) in ACTION_FIELDS:
                continue
            name = next(step for step in reversed(path) if isinstance(step, str))
            if not SHAPING_ARGUMENTS.search(snake(name)) and not (
                CREDENTIAL_ARGUMENTS.fullmatch(snake(name)) and f"{{{name}}}" not in template
            ):
                yield Parameter(path, _label(name, call.name, template), type(value)), value

    def _declared_reads(self) -> list[str]:
        tools = self._catalog.settings.tools
        effects = {tool.name: tool.effect for tool in self._catalog.listed_tools}
        for name, tool in tools.items():
            operation = self._operations.get(name)
            method = (
                Route.parse(tool.route).method if tool.route else operation and operation.method
            )
            if tool.effect or method in SAFE_METHODS:
                effects[name] = tool.effect or "read"
            elif tool.takes is not None and effects.get(name) != "read":
                self.uncallable[name] = "it counts as a write; if it is none, add `effect: read`"
        return [name for name, effect in effects.items() if effect == "read"]

    def _add_declared(self, name: str) -> None:
        tool = self._catalog.settings.tools.get(name, UNDECLARED)
        operation = self._operations.get(name)
        text = tool.route or (next(iter(operation.routes), None) if operation else None)
        route = Route.parse(text) if text else None
        in_path = route.parameters if route else ()
        schema = self._schemas.get(name)
        if operation:
            schema = operation.input_schema(Layout(None, in_path, (), frozenset()))
        level = outline(schema, schema)
        known = [{p.path[0] for p in form.parameters} for form in self.all if form.tool == name]
        needed = tool.takes if tool.takes is not None else sorted(level.required)
        names = list(dict.fromkeys([*in_path, *needed]))
        is_guess = tool.takes is None and schema is None and not names
        if known and tool.takes is None and schema is None:
            return
        if is_guess and not (route and route.method in SAFE_METHODS):
            self.uncallable[name] = UNKNOWN_ARGUMENTS
            return

        def parameter(argument: str) -> Parameter:
            own = outline(level.properties.get(argument), schema)
            kind = {"string": str, "integer": int}.get(min(own.types or {""}))
            choices = tuple(filter(is_value, as_list(own.keywords.get("enum"))))
            return Parameter((argument,), _label(argument, name, text or ""), kind, choices)

        filters = [n for n in level.properties if is_id_field(n) and n not in names]
        for some in [names, *([*names, each] for each in filters if tool.takes is None)]:
            if not any(set(some) <= recorded for recorded in known):
                self.all.append(Form(name, tuple(map(parameter, some)), is_guess=is_guess))


def _label(argument: str, tool: str, template: str) -> str:
    """A bare `id` is of what stands before it in the path, or else of what the tool is about."""
    before, hole, _ = template.partition(f"{{{argument}}}")
    return label(argument.rpartition(".")[2], noun_in(before if hole else tool))


def _offered(body: Any) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """The name and schema of each tool that a request offers to a model, in any provider's form."""

    def visit(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
        entry = as_dict(value)
        schemas = [as_dict(entry[name]) for name in _SCHEMA_FIELDS if name in entry]
        if schemas and isinstance(entry.get("name"), str):
            yield entry["name"], schemas[0].get("json", schemas[0])
        else:
            for item in entry.values() or as_list(value):
                yield from visit(item)

    return visit([as_dict(body).get(name) for name in ("tools", "toolConfig", "functions")])
