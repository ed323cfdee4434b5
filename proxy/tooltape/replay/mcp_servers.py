"""Which recorded MCP server a call means, when one of the two is on stdio.

    today                         recorded as
    a server that is recorded     itself
    one with an alias             that one
    on stdio                      the same program with other paths, or else a server on HTTP
    on HTTP                       a server on stdio

A guess needs one server alone to fit, and no other to stand for it already. It lasts for the run,
unless that server is then called under its own name. Two programs on stdio are never one server.
Each answer that rests on a guess names it as an assumption.
"""

from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from msgspec.structs import replace

from tooltape.replay.index import Index
from tooltape.replay.settings import ReplaySettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.mcp.call import McpToolCall
from tooltape.tools.protocols.mcp.stdio import PATH, is_stdio, without_detail
from tooltape.trace.step import Assumption
from tooltape.wire import jsontext
from tooltape.wire.message import Request


class Server(NamedTuple):
    """The URL of an MCP server."""

    origin: str
    target: str


class McpServers:
    """The MCP servers that one run uses in place of recorded ones."""

    def __init__(self, index: Index, settings: ReplaySettings) -> None:
        self._index, self._aliases = index, settings.aliases
        self._reachable = {*settings.live, *settings.sandbox}
        self._on_stdio = [Server(o, PATH) for o in sorted(filter(is_stdio, index.tools_by_origin))]
        self._recorded_of: dict[Server, Server] = {}
        self.doubts: dict[str, list[str]] = {}
        """For an origin of today's, the recorded ones that it may stand for."""

    def as_recorded(self, request: Request, sent: Request, catalog: Catalog) -> Request:
        """`request` is `sent` at its recorded origin, if its API has moved to another."""
        if not (self._on_stdio or is_stdio(request.origin)):
            return request
        if (call := catalog.read(request)).protocol != "mcp":
            return request
        today = Server(request.origin, request.path)
        alias = self._alias_of(sent.origin)
        if not alias and (own := [server for server in self._recorded if _is_at(server, today)]):
            self._recorded_of = {
                other: known
                for other, known in self._recorded_of.items()
                if known not in own or self._alias_of(other.origin)
            } | {today: own[0]}
            return request
        if today not in self._recorded_of:
            fitting = self._named(alias) if alias else self._free(today)
            if isinstance(call, McpToolCall):
                fitting = [server for server in fitting if self._has(server, call.name)]
            if len(fitting) != 1:
                self.doubts[sent.origin] = [server.origin for server in fitting]
                return request
            self._recorded_of[today] = fitting[0]
            self.doubts.pop(sent.origin, None)
        known = self._recorded_of[today]
        return replace(request, origin=known.origin, target=known.target)

    def assumption(self, sent: Request) -> Assumption | None:
        """If only a guess says which recorded server this one is."""
        known = self._recorded_of and self._recorded_of.get(Server(sent.origin, sent.path))
        if not known or known.origin == sent.origin or self._alias_of(sent.origin):
            return None
        today = without_detail(sent.origin) if is_stdio(sent.origin) else sent.origin
        if is_stdio(known.origin) and without_detail(known.origin) == today:
            text, recorded = "other paths or options do not change its server's answers", today
        else:
            text, recorded = f"its server is the one recorded as {known.origin}", known.origin
        return Assumption(text, f"aliases: {jsontext.dump({today: recorded})}")

    def _alias_of(self, origin: str) -> str | None:
        alias = self._aliases.get(origin) or self._aliases.get(without_detail(origin))
        return alias if alias and (is_stdio(alias) or is_stdio(origin)) else None

    @cached_property
    def _recorded(self) -> list[Server]:
        on_http = [
            Server(e.origin, e.path + _query(e.query))
            for e in sorted(self._index.catalog.mcp_endpoints)
            if not is_stdio(e.origin)
        ]
        return self._on_stdio + on_http

    def _named(self, origin: str) -> list[Server]:
        exact = [server for server in self._recorded if server.origin == origin]
        return exact or [s for s in self._on_stdio if without_detail(s.origin) == origin]

    def _free(self, today: Server) -> list[Server]:
        spoken_for = {*self._aliases.values(), *self._reachable}
        free = [
            server
            for server in self._recorded
            if server not in self._recorded_of.values()
            and not spoken_for & {server.origin, without_detail(server.origin)}
        ]
        if not is_stdio(today.origin):
            return [server for server in free if is_stdio(server.origin)]
        name = without_detail(today.origin)
        if copies := [s for s in self._on_stdio if without_detail(s.origin) == name]:
            return [server for server in copies if server in free]
        return [server for server in free if not is_stdio(server.origin)]

    def _has(self, server: Server, tool: str) -> bool:
        return tool in self._index.tools_by_origin.get(server.origin, ()) or any(
            listed.name == tool and listed.endpoint.origin == server.origin
            for listed in self._index.catalog.listed_tools
        )


def _is_at(server: Server, today: Server) -> bool:
    path = server.target.partition("?")[0]
    return server.origin == today.origin and path.rstrip("/") == today.target.rstrip("/")


def _query(fields: str) -> str:
    return "" if fields == "{}" else "?" + urlencode(jsontext.parse(fields), doseq=True)
