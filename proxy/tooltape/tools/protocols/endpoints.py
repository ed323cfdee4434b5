"""Where a body may vouch for itself.

Any REST write can be sent with a body that reads like a GraphQL query or an MCP ping, and many
APIs ignore a body that they do not expect. So a body counts only at an endpoint of its protocol,
in a request that holds nothing else a server could act on.
"""

import re
from dataclasses import replace
from typing import Any

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import ACTION_HEADERS, METHOD_OVERRIDES
from tooltape.tools.matched_headers import matched_headers
from tooltape.tools.routes import Route
from tooltape.tools.settings import Tool, ToolSettings
from tooltape.wire import jsontext, urls
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Request

# Not any prefix: `DELETE /repos/acme/mcp` deletes a repository.
_FILLER = r"(/(api|admin|public|beta|v?\d[\d.-]*((alpha|beta)\d*)?))*"


class Endpoints:
    """One protocol's endpoints: those with a customary URL, and those that `tools` names."""

    def __init__(self, protocol: str, words: str, settings: ToolSettings) -> None:
        self._path = re.compile(rf"{_FILLER}/({words})(\.json|\.php)?(/v\d+)?/?")
        self._root = re.compile(rf"https?://({words})\.[^/]+(/v\d+)?/?")
        self._settings = settings
        self._routes = {n: Route.parse(t.route) for n, t in settings.tools.items() if t.route}
        self._named = {
            name: route.query
            for name, route in self._routes.items()
            if not settings.tools[name].effect and snake(name).split("_")[-1] == protocol
        }

    def covers(self, rest: ToolCall) -> bool:
        path = rest.request.path
        return bool(
            (rest.tool.route and rest.name in self._named)
            or self._path.fullmatch(path)
            or self._root.fullmatch(rest.request.origin + path)
        )

    def stray_fields(self, rest: ToolCall) -> dict[str, Any]:
        """The URL's query fields, but for those of the endpoint's own route."""
        own = self._named.get(rest.name, {})
        return {name: value for name, value in url_fields(rest.request).items() if name not in own}

    def yields_to_route(self, rest: ToolCall) -> bool:
        """Whether the user has said what this very path is. A wildcard says too little."""
        if not rest.tool.route or rest.name in self._named:
            return False
        return not self._routes[rest.name].has_wildcard

    def tool(self, name: str) -> Tool:
        """The settings of a tool by name. Those with a route belong to a REST tool."""
        tool = self._settings.tools.get(name, UNDECLARED)
        return UNDECLARED if tool.route else tool

    def with_headers(self, request: Request, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments together with the headers that count."""
        return arguments | {
            f"header.{name}" if name in arguments else name: value
            for name, value in matched_headers(request, self._settings.match_headers).items()
        }


def url_fields(request: Request) -> dict[str, Any]:
    """The URL's query fields, without the agent's credentials."""
    return {k: v for k, v in urls.parse_form(request.query).items() if v != PLACEHOLDER}


def is_unambiguous(rest: ToolCall) -> bool:
    """Whether every server must read this request's method and body as they are read here."""
    request = rest.request
    if rest.tool.effect == "write" or rest.address[0] != request.method:
        return False
    if any(
        name.lower() in (*ACTION_HEADERS, *METHOD_OVERRIDES, "x-method")
        for name, _ in request.headers
    ):
        return False
    if request.method != "POST":
        return not request.body
    labels = [value for name, value in request.headers if name.lower() == "content-type"]
    if len(labels) != 1 or request.charset != "utf-8":
        return False
    if request.media_type == "application/graphql":
        return True
    text = request.text("strict") if request.media_type == "application/json" else None
    return text is not None and not jsontext.repeats_a_key(text)


def as_write(call: ToolCall) -> ToolCall:
    """The same call, with nothing to vouch for it."""
    return replace(call, effect="write", declared=False, type="tool_call")
