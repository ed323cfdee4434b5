import re
from collections.abc import Callable
from copy import copy
from itertools import chain
from pathlib import Path
from typing import Self

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import ACTION_HEADERS
from tooltape.tools.models import read_model_call
from tooltape.tools.protocols.functions import read_function_call
from tooltape.tools.protocols.graphql.reader import GraphqlReader
from tooltape.tools.protocols.mcp.reader import Endpoint, ListedTool, McpReader
from tooltape.tools.protocols.oauth import read_token_request
from tooltape.tools.protocols.rest import RestReader
from tooltape.tools.protocols.traced import TRACED, TURNS, read_traced
from tooltape.tools.schema.spec import load_spec
from tooltape.tools.settings import ToolSettings
from tooltape.wire.message import Request, Response

_DEFAULT_NAME = re.compile(r"([A-Z]+) ([^/ ]+)(/\S*)(?: (\S+))?")
_ID = re.compile(r"\{id\d*\}")
_MOST_SHARED, _LONGEST_SHARED = 12_000, 2048


class Catalog:
    """Reads requests as tool calls. It never changes, so any number of runs can share one."""

    def __init__(self, settings: ToolSettings, root: Path = Path()) -> None:
        """Paths in the settings are relative to `root`."""
        self.settings = settings
        self.specs = [load_spec(root / file) for file in settings.openapi]
        self._rest = RestReader(settings, self.specs)
        self._mcp = McpReader(settings)
        self._shared: dict[tuple[str, str], ToolCall] = {}
        """By origin and target, the latest call of `read_shared`."""
        # Each reader gets the request as a REST call. The first that knows it better wins.
        self._readers: list[Callable[[ToolCall], ToolCall | None]] = [
            lambda rest: read_function_call(rest, settings),
            GraphqlReader(settings).read,
            lambda rest: read_model_call(rest, settings.prices),
            read_token_request,
        ]

    def read(self, request: Request) -> ToolCall:
        rest = self._rest.read(request)
        if request.origin in (TRACED, TURNS):
            return read_traced(rest, self.settings, self.listed_tools)
        if call := self._mcp.read(rest):
            return call
        for reader in self._readers:
            if call := reader(rest):
                return call
        return rest

    def read_shared(self, request: Request) -> ToolCall:
        """As `read`, but a plain call with no body may be one that another run has too."""
        place = request.origin, request.target
        if (call := self._shared.get(place)) and call.request == request:
            return call
        call = self.read(request)
        # Nothing changes such a call, and it holds no list that a stub could add to.
        is_fixed = type(call) is ToolCall and list not in map(type, call.arguments.values())
        size = sum(map(len, chain(place, *request.headers)))
        if is_fixed and not request.body and size <= _LONGEST_SHARED:
            if len(self._shared) >= _MOST_SHARED:
                self._shared = {}
            self._shared[place] = call
        return call

    def renamed(self, default_name: str) -> str | None:
        """The name that a route has given to a tool such as `POST api.shop.test/refunds`."""
        if not (parts := _DEFAULT_NAME.fullmatch(default_name)):
            return None
        method, host, path, action = parts.groups()
        target, headers = _ID.sub("1042", path), ((ACTION_HEADERS[0], action),) if action else ()
        for scheme in ("https", "http"):
            one = Request(
                method=method, origin=f"{scheme}://{host}", target=target, headers=headers
            )
            if not _DEFAULT_NAME.fullmatch(name := self._rest.read(one).name):
                return name
        return None

    def after(self, call: ToolCall, response: Response) -> Self:
        """A catalog that also knows what this answer says about the API's tools."""
        if (mcp := self._mcp.after(call, response)) is self._mcp:
            return self
        catalog = copy(self)
        catalog._mcp, catalog._shared = mcp, {}
        return catalog

    @property
    def mcp_endpoints(self) -> list[Endpoint]:
        """The URLs that have answered as an MCP server."""
        return self._mcp.endpoints

    @property
    def listed_tools(self) -> list[ListedTool]:
        """The MCP tools that it has seen listed."""
        return self._mcp.tools
