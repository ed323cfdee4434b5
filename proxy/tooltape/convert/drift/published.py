"""Compares recorded calls with what an API publishes: a spec or an MCP tool list."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.convert.drift.samples import Sample
from tooltape.convert.drift.shapes import ApiChange, against_schema
from tooltape.convert.recorded_calls import RecordedCalls, ToolList, endpoint_of, is_read_only
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import SAFE_METHODS
from tooltape.tools.protocols.mcp.call import McpToolCall
from tooltape.tools.protocols.rest import RestReader
from tooltape.tools.routes import Route
from tooltape.tools.schema.outline import as_dict, outline
from tooltape.tools.schema.spec import Spec
from tooltape.tools.settings import ToolSettings
from tooltape.wire.fields import snake

GONE = ApiChange("gone")
# Clients often send these in a header, although the spec lists them as arguments.
_CREDENTIAL = re.compile(r"(access_|auth_)?token|(api_?)?key")


def _argument_changes(call: ToolCall, schema: Any, old_schema: Any) -> Iterator[ApiChange]:
    level = outline(schema, schema)
    for name in sorted(level.required - call.arguments.keys()):
        if not _CREDENTIAL.fullmatch(snake(name)):
            yield ApiChange("required", f"arguments.{name}")
    # A schema seldom lists all that a server accepts, so only its own past shows a removal.
    dropped = outline(old_schema, old_schema).properties.keys() - level.properties.keys()
    for name, value in call.arguments.items():
        if name in dropped:
            yield ApiChange("removed", f"arguments.{name}")
        for change in against_schema(
            [value], level.properties.get(name), schema, "arguments." + name
        ):
            if change.kind != "removed":
                yield change._replace(kind="required") if change.kind == "added" else change


class PublishedSpec:
    """An OpenAPI spec, with which recorded calls are compared."""

    def __init__(self, spec: Spec, settings: ToolSettings) -> None:
        self._reader = RestReader(ToolSettings(match_headers=settings.match_headers), [spec])
        self._by_name = {operation.name: operation for operation in spec.operations}
        self._bases = [(base, Route.parse(f"* {base}/*")) for base in spec.bases]

    def compare(self, samples: list[Sample], recorded: RecordedCalls) -> list[ApiChange] | None:
        first = samples[0].call
        if first.protocol != "rest":
            return None
        if not self._reader.operation_of(first.request):
            return self._missing(first) if self._covers(first, recorded) else None
        changes: list[ApiChange] = []
        results: dict[int, tuple[Any, list[Any]]] = {}
        for sample in samples:
            call = self._reader.read(sample.call.request)
            operation = self._reader.operation_of(call.request)
            same_names = call.arguments.keys() == sample.call.arguments.keys()
            old_schema = sample.call.input_schema if same_names else None
            changes += _argument_changes(call, call.input_schema, old_schema)
            if operation and "json" in sample.response.media_type:
                schema = operation.output_schema(sample.response.status)
                results.setdefault(id(schema), (schema, []))[1].append(sample.result)
        for schema, values in results.values():
            changes += against_schema(values, schema, schema)
        return changes

    def _covers(self, call: ToolCall, recorded: RecordedCalls) -> bool:
        """A relative server fits any origin, so another call must show that this is the API."""
        origin, path = call.request.origin, call.request.path
        bases = [base for base, route in self._bases if route.match("*", origin, path, {})]
        requests = (other.request for other, _ in recorded.calls if other.request.origin == origin)
        return bool(bases) and (
            any("://" in base for base in bases) or any(map(self._reader.operation_of, requests))
        )

    def _missing(self, call: ToolCall) -> list[ApiChange]:
        if not (moved := self._by_name.get(call.name)):
            return [GONE]
        changes = [ApiChange("gone", "", f"it is now {moved.method} {moved.path}")]
        if (reads := moved.method in SAFE_METHODS) != (call.address[0] in SAFE_METHODS):
            changes.append(_effect_change(now_reads=reads))
        return changes


def _effect_change(*, now_reads: bool) -> ApiChange:
    return ApiChange("effect", "", "write -> read" if now_reads else "read -> write")


class PublishedTools:
    """An MCP tool list, with which recorded calls are compared."""

    def __init__(self, tools: ToolList, *, is_whole: bool) -> None:
        self._tools, self._is_whole = tools, is_whole

    def compare(self, samples: list[Sample], recorded: RecordedCalls) -> list[ApiChange] | None:
        first = samples[0].call
        if not isinstance(first, McpToolCall) or not self._is_of_server(first, recorded):
            return None
        if (new := self._tools.get(first.name)) is None:
            return [GONE] if self._is_whole else None
        old = recorded.definition_of(first)
        changes = []
        if old is not None and is_read_only(old) != is_read_only(new):
            changes.append(_effect_change(now_reads=is_read_only(new)))
        for sample in samples:
            old_schema = as_dict(old).get("inputSchema")
            changes += _argument_changes(sample.call, new.get("inputSchema"), old_schema)
        schema = new.get("outputSchema")
        results = [sample.result for sample in samples]
        return [*changes, *against_schema([r for r in results if as_dict(r)], schema, schema)]

    def _is_of_server(self, call: ToolCall, recorded: RecordedCalls) -> bool:
        """A list does not name its server: it is the only one, or one with a tool in common."""
        names = {endpoint: set(tools) for endpoint, tools in recorded.tool_lists.items()}
        for other, _ in recorded.calls:
            if other.protocol == "mcp":
                names.setdefault(endpoint_of(other.request), set()).add(other.name)
        return len(names) == 1 or not names[endpoint_of(call.request)].isdisjoint(self._tools)
