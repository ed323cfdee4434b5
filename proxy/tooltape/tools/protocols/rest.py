import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import (
    ACTION_HEADERS,
    ID_IN_PATH,
    METHOD_OVERRIDES,
    SAFE_METHODS,
    VERSION_IN_PATH,
)
from tooltape.tools.routes import Route, RouteTable, normal_path
from tooltape.tools.schema.operation import Layout, Operation
from tooltape.tools.schema.spec import Spec
from tooltape.tools.settings import ToolSettings
from tooltape.wire import urls
from tooltape.wire.content import content_of
from tooltape.wire.message import Request


class RestReader:
    """Reads any HTTP request as a REST call."""

    def __init__(self, settings: ToolSettings, specs: Sequence[Spec]) -> None:
        self._settings = settings
        self._names = RouteTable(
            (Route.parse(tool.route), name) for name, tool in settings.tools.items() if tool.route
        )
        operations = [operation for spec in specs for operation in spec.operations]
        self._operations = RouteTable(
            (route, operation) for operation in operations for route in operation.routes.values()
        )

    def operation_of(self, request: Request) -> Operation | None:
        query = urls.parse_form(request.query)
        method = _effective_method(request, query, _fields_of(request))
        found = self._operations.find(method, request.origin, normal_path(request.path), query)
        return found[0] if found else None

    def read(self, request: Request) -> ToolCall:
        query, fields = urls.parse_form(request.query), _fields_of(request)
        method = _effective_method(request, query, fields)
        path = normal_path(request.path)

        listed = self._names.find(method, request.origin, path, query)
        published = self._operations.find(method, request.origin, path, query)
        name, entry = None, None
        if listed:
            name, entry = listed[0], self._settings.tools[listed[0]]
        elif published:
            name = published[0].name
            # An entry with a route of its own speaks of that route alone.
            if (namesake := self._settings.tools.get(name)) and not namesake.route:
                entry = namesake
        tool = entry or UNDECLARED

        found = listed or published
        template, parameters = _cut_parameters(*found[1:]) if found else (path, {})
        if not found or found[1].has_wildcard:
            template = _fold_ids(template, parameters)
        actions = [(request.header(header) or "").strip('"') for header in ACTION_HEADERS]
        if name is None:
            place = request.origin.partition("://")[2] + template
            name = " ".join(" ".join([method, place, *actions]).split())
        counted = self._settings.match_headers
        headers = {n: value for n in counted if (value := request.header(n.lower())) is not None}
        arguments, clashes = _merge({"path": parameters, "query": query, "header": headers}, fields)

        call = ToolCall(
            request=request,
            name=name,
            arguments=arguments,
            effect=tool.effect or ("read" if method in SAFE_METHODS else "write"),
            address=(method, request.origin, template, *actions, request.header("range")),
            declared=entry is not None,
            tool=tool,
            path_ids=tuple(value for key, value in parameters.items() if key not in tool.ignore),
            resource=(request.origin, *filter(None, path.split("/"))),
        )
        if published:
            media_type = request.media_type if request.body else None
            layout = Layout(media_type, tuple(parameters), tuple(counted), clashes)
            call.input_schema = published[0].input_schema(layout)
            call.output_schema = published[0].output_schema()
        return call


def _fields_of(request: Request) -> dict[str, Any]:
    body = content_of(request)
    return body if isinstance(body, dict) else {} if body is None else {"body": body}


def _effective_method(request: Request, query: dict[str, Any], fields: dict[str, Any]) -> str:
    """An override can turn a request into a write, but never into a read."""
    overrides = [value for name, value in request.headers if name.lower() in METHOD_OVERRIDES]
    if not overrides and "_method" not in query and "_method" not in fields:
        return request.method
    overrides += [source["_method"] for source in (query, fields) if "_method" in source]
    methods = (str(override).strip().upper() for override in overrides)
    return next((method for method in methods if method not in SAFE_METHODS), request.method)


def _cut_parameters(route: Route, found: re.Match[str]) -> tuple[str, dict[str, str]]:
    """The path with its parameters cut out, and their values."""
    template, end, parameters = "", 0, {}
    for group, name in enumerate(route.parameters, 1):
        template += f"{found.string[end : found.start(group)]}{{{name}}}"
        end = found.end(group)
        parameters[name] = unquote(found[group], errors="backslashreplace")
    return template + found.string[end:], parameters


def _fold_ids(template: str, parameters: dict[str, str]) -> str:
    """Move the segments that look like ids into `parameters`, as `id`, `id2` and so on."""
    segments = template.split("/")
    for position, segment in enumerate(segments):
        if not ID_IN_PATH.search(segment) or "{" in segment:
            continue
        if not (position < 4 and not parameters and VERSION_IN_PATH.fullmatch(segment)):
            name = f"id{len(parameters) + 1}" if "id" in parameters else "id"
            parameters[name] = unquote(segment, errors="backslashreplace")
            segments[position] = f"{{{name}}}"
    return "/".join(segments)


def _merge(
    sources: dict[str, dict[str, Any]], fields: dict[str, Any]
) -> tuple[dict[str, Any], frozenset[str]]:
    """The arguments, and the names that stand in more than one place."""
    merged: dict[str, Any] = {}
    size = 0
    for source in (*sources.values(), fields):
        merged |= source
        size += len(source)
    if len(merged) == size:
        return merged, frozenset()
    uses = Counter(name for source in (*sources.values(), fields) for name in source)
    outside_body = {
        f"{place}.{name}" if uses[name] > 1 else name: value
        for place, source in sources.items()
        for name, value in source.items()
    }
    return outside_body | fields, frozenset(name for name in uses if uses[name] > 1)
