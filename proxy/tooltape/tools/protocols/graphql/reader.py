import hashlib
from typing import Any

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.protocols.endpoints import Endpoints, as_write, is_unambiguous, url_fields
from tooltape.tools.protocols.graphql.call import GraphqlBatch, GraphqlCall
from tooltape.tools.routes import normal_path
from tooltape.tools.settings import ToolSettings
from tooltape.wire import jsontext

_FIELDS = {"query": str, "operationName": str, "variables": dict, "extensions": dict}
_DOCUMENT_IDS = frozenset({"id", "documentId", "doc_id", "queryId"})
_HARMLESS_EXTENSIONS = frozenset({"persistedQuery", "clientLibrary"})


class GraphqlReader:
    """Reads requests as GraphQL, and decides which of them are reads."""

    def __init__(self, settings: ToolSettings) -> None:
        self._endpoints = Endpoints("graphql", "graphql|gql", settings)

    def read(self, rest: ToolCall) -> ToolCall | None:
        is_endpoint = self._endpoints.covers(rest)
        if not is_endpoint and not _hides_write(rest):
            return None
        is_routed = self._endpoints.yields_to_route(rest)
        if is_routed and rest.tool.effect:
            return None
        if not is_endpoint:
            return as_write(rest)
        call = self._read(rest)
        if call and is_routed:  # the route names it, but a GET does not make a mutation a read
            return as_write(rest) if call.effect == "write" else None
        if call:
            return call
        return as_write(rest) if rest.request.body or self._endpoints.stray_fields(rest) else None

    def _read(self, rest: ToolCall) -> ToolCall | None:
        request, stray = rest.request, self._endpoints.stray_fields(rest)
        body: Any
        if request.method == "GET":
            body = {
                name: jsontext.parse(str(value) or "null") if _FIELDS.get(name) is dict else value
                for name, value in stray.items()
            }
        elif request.method != "POST" or stray:
            return None
        elif request.media_type == "application/graphql":
            body = {"query": request.text()}
        else:
            body = request.json()
        own = {name: value for name, value in url_fields(request).items() if name not in stray}
        place = ("POST", request.origin, normal_path(request.path), own)
        members = body if isinstance(body, list) else [body]
        calls = [call for member in members if (call := self._member(rest, place, member))]
        if not calls or len(calls) < len(members):
            return None
        call = GraphqlBatch.of(calls) if isinstance(body, list) else calls[0]
        if is_unambiguous(rest):
            return call
        return as_write(call) if rest.address[0] == "POST" else None

    def _member(self, rest: ToolCall, place: tuple[Any, ...], body: Any) -> ToolCall | None:
        if not isinstance(body, dict):
            return None
        fields = {name: value for name, value in body.items() if value is not None}
        known = _FIELDS if "query" in fields else _FIELDS | dict.fromkeys(_DOCUMENT_IDS, object)
        if not all(name in known and isinstance(fields[name], known[name]) for name in fields):
            return None
        if "query" not in fields:
            return self._persisted(rest, place, fields)

        from tooltape.tools.protocols.graphql.document import (
            read_operation,  # graphql-core is slow to load
        )

        variables = fields.get("variables", {})
        operation = read_operation(fields["query"], fields.get("operationName"), variables)
        if operation is None:
            return None
        tools = [self._endpoints.tool(field) for field in operation.fields]
        if operation.kind == "query":
            is_read = all(tool.effect != "write" for tool in tools)
        else:  # a schema may give a query and a mutation one name
            names = (f"mutation.{field}" for field in operation.fields)
            is_read = all(self._endpoints.tool(name).effect == "read" for name in names)
        call = GraphqlCall(
            request=rest.request,
            name="+".join(operation.fields),
            arguments=self._endpoints.with_headers(rest.request, operation.arguments),
            effect="read" if is_read and operation.kind != "subscription" else "write",
            address=(*place, operation.kind, operation.selection),
            declared=True,
            tool=tools[0] if len(tools) == 1 else UNDECLARED,
            selection=operation.selection[1:],
        )
        return call if _runs_its_text(fields) else as_write(call)

    def _persisted(
        self, rest: ToolCall, place: tuple[Any, ...], fields: dict[str, Any]
    ) -> ToolCall | None:
        """Its name is the client's word alone, so no setting by name makes it a read."""
        document = {name: fields[name] for name in _DOCUMENT_IDS & fields.keys()}
        if stored := fields.get("extensions", {}).get("persistedQuery"):
            document["persistedQuery"] = stored
        if not document:
            return None
        name = fields.get("operationName") or "persisted query"
        return GraphqlCall(
            request=rest.request,
            name=name,
            arguments=self._endpoints.with_headers(rest.request, fields.get("variables", {})),
            effect="write",
            address=(*place, name, document),
            tool=self._endpoints.tool(name),
        )


def _runs_its_text(fields: dict[str, Any]) -> bool:
    """A server that knows a persisted query's hash may run that, whatever text comes with it."""
    extensions = fields.get("extensions", {})
    if "persistedQuery" in extensions:
        digest = hashlib.sha256(fields["query"].encode()).hexdigest()
        if extensions["persistedQuery"] != {"version": 1, "sha256Hash": digest}:
            return False
    return bool(extensions.keys() <= _HARMLESS_EXTENSIONS)


def _hides_write(rest: ToolCall) -> bool:
    """Whether a REST read carries a mutation, as to an endpoint with an unusual path."""
    if rest.effect == "write":
        return False
    for name in ("query", "query.query"):
        value = rest.arguments.get(name)
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and ("mutation" in text or "subscription" in text):
                from tooltape.tools.protocols.graphql.document import holds_write

                if holds_write(text):
                    return True
    return False
