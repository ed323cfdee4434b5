import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import (
    ACTION_HEADERS,
    ACTION_PARAMETER,
    API_ROOTS,
    ID_IN_PATH,
    METHOD_OVERRIDES,
    SAFE_METHODS,
    VERSION_IN_PATH,
)
from tooltape.tools.matched_headers import matched_headers
from tooltape.tools.protocols.actions import actions_of, body_agrees, short_name
from tooltape.tools.routes import Route, RouteTable, normal_path
from tooltape.tools.schema.operation import Layout, Operation
from tooltape.tools.schema.spec import Spec
from tooltape.tools.settings import ToolSettings
from tooltape.wire import urls
from tooltape.wire.content import content_of
from tooltape.wire.fields import snake
from tooltape.wire.message import Request

_Listed = tuple[str, Route, re.Match[str]]


class RestReader:
    """Reads any HTTP request as a REST call."""

    def __init__(self, settings: ToolSettings, specs: Sequence[Spec]) -> None:
        self._settings = settings
        routes = {n: Route.parse(tool.route) for n, tool in settings.tools.items() if tool.route}
        self._names = RouteTable((route, name) for name, route in routes.items())
        self._routes = {name: RouteTable([(route, name)]) for name, route in routes.items()}
        self._by_spelling = {snake(name): name for name in settings.tools}
        uses = Counter(tool.route for tool in settings.tools.values())
        self._sharing = {name for name in routes if uses[settings.tools[name].route] > 1}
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

        actions = actions_of(request, query, fields)
        if actions:
            name, listed = self._entry_for(actions, (method, request.origin, path), query)
        else:
            listed = self._names.find(method, request.origin, path, query)
            name = listed[0] if listed else None
        published = self._operations.find(method, request.origin, path, query)
        entry = None if name is None else self._settings.tools[name]
        is_declared = entry is not None and _may_vouch(request, actions, name or "", listed)
        if published and not entry:
            name = published[0].name
            # An entry with a route of its own speaks of that route alone.
            if (namesake := self._settings.tools.get(name)) and not namesake.route:
                entry, is_declared = namesake, True
        tool = entry or UNDECLARED

        found = listed or published
        template, parameters = _cut_parameters(*found[1:]) if found else (path, {})
        if not found or found[1].has_wildcard:
            template = _fold_ids(template, parameters)
        in_headers = [(request.header(header) or "").strip('"') for header in ACTION_HEADERS]
        if name is None:
            place = request.origin.partition("://")[2] + template
            name = " ".join(" ".join([method, place, *actions]).split())
        counted = self._settings.match_headers
        headers = matched_headers(request, counted)
        arguments, clashes = _merge({"path": parameters, "query": query, "header": headers}, fields)

        call = ToolCall(
            request=request,
            name=name,
            arguments=arguments,
            effect=tool.effect or ("read" if method in SAFE_METHODS else "write"),
            address=(method, request.origin, template, *in_headers, request.header("range")),
            declared=is_declared,
            tool=tool,
            path_ids=tuple(
                value
                for key, value in parameters.items()
                if key not in tool.ignore and f"path.{key}" not in tool.ignore
            ),
            resource=(request.origin, *filter(None, path.split("/"))),
        )
        if published:
            media_type = request.media_type if request.body else None
            layout = Layout(media_type, tuple(parameters), tuple(counted), clashes)
            call.input_schema = published[0].input_schema(layout)
            call.output_schema = published[0].output_schema()
        return call

    def _entry_for(
        self, actions: list[str], where: tuple[str, str, str], query: dict[str, Any]
    ) -> tuple[str | None, _Listed | None]:
        """The entry whose route or name has the call's action, or else one for its whole URL."""
        query = {name: value for name, value in query.items() if name != ACTION_PARAMETER}
        spellings = [actions[0], short_name(actions[0])] if len(actions) == 1 else []
        for action in spellings:
            listed = self._names.find(*where, query | {ACTION_PARAMETER: action})
            if listed and ACTION_PARAMETER in listed[1].query:
                return listed[0], listed
        listed = self._names.find(*where, query)
        # Entries that share a route each mean an action, and none of them means this one.
        listed = None if listed and listed[0] in self._sharing else listed
        method, origin, path = where
        spellings += [f"{method} {origin.partition('://')[2]}{path} {a}" for a in spellings[:1]]
        for name in filter(None, (self._by_spelling.get(snake(action)) for action in spellings)):
            if name not in self._routes:
                if method in ("GET", "POST"):  # any other says more than its action does
                    return name, listed
            elif own := self._routes[name].find(*where, query):
                return name, own
        return listed[0] if listed else None, listed


def _may_vouch(request: Request, actions: list[str], name: str, listed: _Listed | None) -> bool:
    """Any write can be sent with the action of a read, to a server that ignores actions."""
    is_routed = listed is not None and listed[0] == name
    if not actions or (listed and is_routed and not _names_action(name, listed[1], actions[0])):
        return True
    return (is_routed or request.path == "/") and body_agrees(request, actions[0])


def _names_action(name: str, route: Route, action: str) -> bool:
    names = (snake(action), snake(short_name(action)))
    return ACTION_PARAMETER in route.query or snake(name) in names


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
        is_version = position < 4 and not parameters and VERSION_IN_PATH.fullmatch(segment)
        if not is_version or _is_a_day(segments, position):
            name = f"id{len(parameters) + 1}" if "id" in parameters else "id"
            parameters[name] = unquote(segment, errors="backslashreplace")
            segments[position] = f"{{{name}}}"
    return "/".join(segments)


def _is_a_day(segments: list[str], position: int) -> bool:
    """As in `/reports/2026-01-31`, and not in `/2010-04-01/Accounts`."""
    if segments[position].count("-") != 2:
        return False
    is_last = not any(segments[position + 1 :])
    return is_last or not API_ROOTS.fullmatch(segments[position - 1])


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
