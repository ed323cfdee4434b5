"""Reads any HTTP request as a REST call."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.routes import Route, normal_path
from tooltape.tools.settings import Tool
from tooltape.wire import urls
from tooltape.wire.content import content_of
from tooltape.wire.message import Request

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_OVERRIDE_HEADERS = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})
_ACTION_HEADERS = ("x-amz-target", "soapaction")
_ID_SEGMENT = re.compile(r".*(\d|@|%2F).*")
_VERSION_SEGMENT = re.compile(
    r"v\d+(\.\d+)*([a-z]+\d*)?|\d\.\d+|20\d\d-\d\d(-\d\d)?|[a-z]{1,5}[1-3]"
)


class NamedRoute(NamedTuple):
    name: str
    route: Route
    tool: Tool
    declared: bool = True


def read_rest(
    request: Request, routes: Sequence[NamedRoute], match_headers: Sequence[str]
) -> ToolCall:
    query = urls.parse_form(request.query)
    body = content_of(request)
    fields = body if isinstance(body, dict) else {} if body is None else {"body": body}
    method = _effective_method(request, query, fields)
    path = normal_path(request.path)

    named, template, parameters = _find_route(routes, method, request.origin, path, query)
    template = _fold_ids(template, parameters)
    actions = [(request.header(name) or "").strip('"') for name in _ACTION_HEADERS]
    default_name = " ".join([method, request.origin.partition("://")[2] + template, *actions])
    headers = {n: value for n in match_headers if (value := request.header(n.lower())) is not None}

    tool = named.tool if named else UNDECLARED
    return ToolCall(
        request=request,
        name=named.name if named else " ".join(default_name.split()),
        arguments=_merge({"path": parameters, "query": query, "header": headers}, fields),
        effect=tool.effect or ("read" if method in SAFE_METHODS else "write"),
        address=(method, request.origin, template, *actions, request.header("range")),
        declared=named is not None and named.declared,
        tool=tool,
        path_ids=tuple(value for name, value in parameters.items() if name not in tool.ignore),
        resource=(request.origin, *filter(None, path.split("/"))),
    )


def _effective_method(request: Request, query: dict[str, Any], fields: dict[str, Any]) -> str:
    """An override can turn a request into a write, but never into a read."""
    overrides = [value for name, value in request.headers if name.lower() in _OVERRIDE_HEADERS]
    overrides += [source["_method"] for source in (query, fields) if "_method" in source]
    methods = (str(override).strip().upper() for override in overrides)
    return next((method for method in methods if method not in SAFE_METHODS), request.method)


def _find_route(
    routes: Sequence[NamedRoute], method: str, origin: str, path: str, query: dict[str, Any]
) -> tuple[NamedRoute | None, str, dict[str, str]]:
    """The first route that fits, the path with its parameters cut out, and their values."""
    for named in routes:
        if found := named.route.match(method, origin, path, query):
            template, end, parameters = "", 0, {}
            for group, name in enumerate(named.route.parameters, 1):
                template += f"{path[end : found.start(group)]}{{{name}}}"
                end = found.end(group)
                parameters[name] = unquote(found[group], errors="backslashreplace")
            return named, template + path[end:], parameters
    return None, path, {}


def _fold_ids(template: str, parameters: dict[str, str]) -> str:
    """Move the segments that look like ids into `parameters`, as `id`, `id2` and so on."""
    segments = template.split("/")
    for position, segment in enumerate(segments):
        is_version = position < 4 and not parameters and _VERSION_SEGMENT.fullmatch(segment)
        if "{" not in segment and _ID_SEGMENT.fullmatch(segment) and not is_version:
            name = f"id{len(parameters) + 1}" if "id" in parameters else "id"
            parameters[name] = unquote(segment, errors="backslashreplace")
            segments[position] = f"{{{name}}}"
    return "/".join(segments)


def _merge(sources: dict[str, dict[str, Any]], fields: dict[str, Any]) -> dict[str, Any]:
    uses = Counter(name for source in (*sources.values(), fields) for name in source)
    outside_body = {
        f"{place}.{name}" if uses[name] > 1 else name: value
        for place, source in sources.items()
        for name, value in source.items()
    }
    return outside_body | fields
