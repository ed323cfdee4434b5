"""Builds the request for a tool's name and arguments: the reverse of `Catalog.read`.

    builder = RequestBuilder(catalog, recorded_calls)
    builder.build("get_order", {"order_id": "7"})       GET https://api.shop.test/orders/7

A recorded call of that tool is the example, if there is one. Otherwise the request follows from the
tool's route, its OpenAPI operation or its MCP server, with the headers of another call to that API.
Each request is read back, and one that does not say what was asked for is not given out.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from tooltape.tools.arguments import as_text
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.conventions import (
    ACTION_HEADERS,
    ACTION_PARAMETER,
    CREDENTIAL_ARGUMENTS,
    IDEMPOTENCY_HEADERS,
    PRECONDITIONS,
    SAFE_METHODS,
)
from tooltape.tools.protocols.jsonrpc import RpcCall
from tooltape.tools.protocols.mcp.reader import Endpoint
from tooltape.tools.routes import Route
from tooltape.tools.schema.operation import Operation
from tooltape.tools.schema.outline import as_dict
from tooltape.wire import jsontext, urls
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Request

Arguments = Mapping[str, Any]

_HOLE = re.compile(r"\{([^{}/]+)\}")
_OF_ONE_REQUEST = frozenset({*PRECONDITIONS, "content-length", "content-md5", "digest"})
_OF_ONE_TOOL = frozenset({*ACTION_HEADERS, "content-type", "range", "last-event-id"})
_EXAMPLES_KEPT = 8


class CannotBuildError(ValueError):
    """No request can be made. Its text says what is missing, and quotes no value."""


class RequestBuilder:
    """Makes requests for tools, after the calls that were recorded."""

    def __init__(self, catalog: Catalog, recorded: Iterable[ToolCall]) -> None:
        self._catalog = catalog
        self._examples: dict[str, dict[frozenset[str], ToolCall]] = {}
        """By tool, the latest call with each set of argument names."""
        self._by_origin: dict[str, list[ToolCall]] = {}
        for call in recorded:
            if call.type == "tool_call":
                known = self._examples.setdefault(call.name, {})
                if len(known) < _EXAMPLES_KEPT or frozenset(call.counted) in known:
                    known[frozenset(call.counted)] = call
            if call.type in ("tool_call", "housekeeping"):
                self._by_origin.setdefault(call.request.origin, []).append(call)
        self.operations = {each.name: each for spec in catalog.specs for each in spec.operations}

    def build(self, tool: str, arguments: Arguments, example: ToolCall | None = None) -> Request:
        """`arguments` are all that count in the call. Raises CannotBuildError."""
        problem = "it has no route, and no recorded call or MCP server shows how it is called"
        for request in self._candidates(tool, arguments, example):
            if isinstance(request, str):
                problem = request
            elif _says(self._catalog.read(request), tool, arguments):
                return request
            else:
                problem = "these arguments do not fit its route or its recorded calls"
        raise CannotBuildError(problem)

    def _candidates(
        self, tool: str, arguments: Arguments, example: ToolCall | None
    ) -> Iterator[Request | str]:
        """Requests that may do, and the reasons why a way gave none."""
        known = self._examples.get(tool, {})
        nearest = sorted(known, key=lambda names: len(names ^ arguments.keys()))
        for each in [example] if example else (known[names] for names in nearest):
            yield self._like(each, arguments)
        route, operation = self._settings_route(tool), self.operations.get(tool)
        for text in [route] if route else operation.routes if operation else ():
            yield from self._from_route(text, arguments, operation)
        if not route:
            yield from self._for_mcp(tool, arguments)

    def _settings_route(self, tool: str) -> str | None:
        return self._catalog.settings.tools.get(tool, UNDECLARED).route

    def _like(self, example: ToolCall, arguments: Arguments) -> Request | str:
        request = _fresh(example.request)
        headers = {name.lower() for name in self._catalog.settings.match_headers}
        for name in arguments:
            if (header := name.removeprefix("header.")).lower() in headers:
                request = request.with_header(header, as_text(arguments[name]))
        given = {
            name: value
            for name, value in arguments.items()
            if name.removeprefix("header.").lower() not in headers
        }
        if example.protocol == "graphql":
            return _like_graphql(request, example.arguments, given)
        route = self._settings_route(example.name)
        fixed = {ACTION_PARAMETER, *(Route.parse(route).query if route else ())}
        kept = {
            name: value
            for name, value in example.arguments.items()
            if name in fixed or name not in example.counted
        }
        if not isinstance(example, RpcCall):
            return _like_rest(request, str(example.address[2]), kept | given)
        params = kept | given
        if example.message.get("method") == "tools/call":
            params = as_dict(example.message.get("params")) | {"arguments": params}
        return request.with_json(example.message | {"params": params})

    def _from_route(
        self, text: str, arguments: Arguments, operation: Operation | None
    ) -> Iterator[Request | str]:
        route, url = Route.parse(text), text.split(maxsplit=1)[1].strip()
        start, template = re.split(r"(?<!/)(?=/(?!/))|$", url.partition("?")[0], maxsplit=1)
        if route.has_wildcard or route.method == "*":
            yield "its route has a wildcard, and the run never called it"
            return
        origins = [origin for origin in self._by_origin if route.origin.fullmatch(origin)]
        if start and "*" not in start and not origins:
            origins = [urls.split_url(start)[0]]
        if len(origins) > 1:  # the API is the one whose other tools have such routes too
            origins = [o for o in origins if any(c.declared for c in self._by_origin[o])]
        if len(origins) != 1:
            yield "nothing says which host it is on; write that into its route"
            return
        others = [call for call in self._by_origin.get(origins[0], ()) if call.type == "tool_call"]
        bare = Request(method="GET", origin=origins[0], target="/")
        beside = _fresh(others[-1].request).without_headers(_OF_ONE_TOOL) if others else bare
        query = {
            name: value
            for name, value in urls.parse_form(beside.query).items()
            if value == PLACEHOLDER or CREDENTIAL_ARGUMENTS.fullmatch(snake(name))
        } | route.query
        fields = {name: value for name, value in arguments.items() if name not in route.parameters}
        in_query = operation.parameters.get("query", {}) if operation else {}
        for name in list(fields):
            if route.method in SAFE_METHODS or name in in_query or name in query:
                query[name] = fields.pop(name)
        request = replace(beside, method=route.method, body=b"")
        if fields or route.method not in (*SAFE_METHODS, "DELETE"):
            bodies = [call.request.media_type for call in others if call.request.body]
            is_form = bool(bodies) and set(bodies) == {urls.FORM_MEDIA_TYPE}
            media_type = urls.FORM_MEDIA_TYPE if is_form else "application/json"
            request = request.with_header("Content-Type", media_type)
            request = request.with_text(_form(fields) if is_form else jsontext.dump(fields))
        yield _at(request, template or "/", arguments, query)

    def _for_mcp(self, tool: str, arguments: Arguments) -> Iterator[Request]:
        listed = {each.endpoint for each in self._catalog.listed_tools if each.name == tool}
        latest = {
            Endpoint.of(call.request): call
            for calls in self._by_origin.values()
            for call in calls
            if isinstance(call, RpcCall) and call.protocol == "mcp" and call.is_request
        }
        is_sole = len(latest) == 1 and tool in self._catalog.settings.tools
        for endpoint, call in latest.items():
            if endpoint in listed or (is_sole and not listed):
                params = {"name": tool, "arguments": dict(arguments)}
                meta = {
                    k: v for k, v in as_dict(call.message.get("params")).items() if k == "_meta"
                }
                message = call.message | {"method": "tools/call", "params": params | meta}
                request = _fresh(call.request).with_json(message)
                if request.header("mcp-method"):
                    request = request.with_header("Mcp-Method", "tools/call")
                    request = request.with_header("Mcp-Name", tool)
                yield request


def _says(call: ToolCall, tool: str, arguments: Arguments) -> bool:
    """A URL or a form spells each value as text."""
    return call.name == tool and all(
        name in call.arguments and _spelled(call.arguments[name]) == _spelled(value)
        for name, value in arguments.items()
    )


def _spelled(value: Any) -> list[str]:
    return [as_text(item) for item in (value if isinstance(value, list) else [value])]


def _form(fields: Arguments) -> str:
    return urlencode([(name, text) for name in fields for text in _spelled(fields[name])])


def _fresh(request: Request) -> Request:
    names = (name.lower() for name, _ in request.headers)
    keys = {name for name in names if IDEMPOTENCY_HEADERS.fullmatch(snake(name))}
    return request.without_headers(_OF_ONE_REQUEST | keys)


def _at(request: Request, template: str, arguments: Arguments, query: Arguments) -> Request | str:
    values = {h: arguments.get(f"path.{h}", arguments.get(h)) for h in _HOLE.findall(template)}
    if missing := [name for name, value in values.items() if value is None]:
        return f"its path needs {', '.join(missing)}"
    path = _HOLE.sub(lambda hole: quote(as_text(values[hole[1]]), safe=""), template)
    return replace(request, target=f"{path}?{_form(query)}" if query else path)


def _like_rest(request: Request, template: str, arguments: Arguments) -> Request | str:
    """Each argument goes where the example had it. A new one goes to the body, if there is one."""
    holes, in_query = _HOLE.findall(template), urls.parse_form(request.query)
    has_body = bool(request.body) or request.method not in (*SAFE_METHODS, "DELETE")
    query: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    for name, value in arguments.items():
        place, _, bare = name.partition(".")
        if place == "query" and bare in in_query:
            query[bare] = value
        elif (place == "path" and bare in holes) or (
            name in holes and f"path.{name}" not in arguments
        ):
            continue
        elif not has_body or (name in in_query and f"query.{name}" not in arguments):
            query[name] = value
        else:
            fields[name] = value
    body = request.json()
    if isinstance(body, dict):
        request = request.with_json(fields)
    elif body is not jsontext.NOT_JSON:
        request = request.with_json(fields.get("body"))
    elif request.media_type == urls.FORM_MEDIA_TYPE:
        request = request.with_text(_form(fields))
    elif fields and not request.body:
        request = request.with_header("Content-Type", "application/json").with_json(fields)
    return _at(request, template, arguments, query)


def _like_graphql(request: Request, old: Arguments, new: Arguments) -> Request | str:
    """The same document, with new values in the variables or literals that held the old."""
    body = request.json()
    if not isinstance(body, dict):
        return "only a GraphQL query that was sent as JSON can be sent with other values"
    changed = {name: old[name] for name in new if name in old and old[name] != new[name]}
    variables, text = dict(as_dict(body.get("variables"))), str(body.get("query", ""))
    for name, was in changed.items():
        argument = re.escape(name.rpartition(".")[2])
        uses = re.findall(rf"(?<![$\w]){argument}\s*:\s*\$(\w+)", text)
        variables |= {use: new[name] for use in uses if variables.get(use, was) == was}
        literal = re.compile(rf"(?<![$\w])({argument}\s*:\s*){re.escape(jsontext.dump(was))}(?!\w)")
        text = literal.sub(r"\g<1>" + jsontext.dump(new[name]).replace("\\", r"\\"), text)
    return request.with_json(
        body | {"query": text} | ({"variables": variables} if variables else {})
    )
