"""Which recorded origin a request means, when the API is somewhere else today.

With a cassette of http://127.0.0.1:8000, and `aliases: {https://eu.shop.test: https://shop.test}`:

    http://127.0.0.1:8000     itself, since it is recorded
    http://127.0.0.1:9411     http://127.0.0.1:8000, for the rest of the run
    http://127.0.0.1:9412     then itself: a second service, which was not recorded
    https://eu.shop.test      https://shop.test
    https://us.shop.test      itself

MCP servers on stdio have rules of their own: see `mcp_servers`.
Only matching goes by this. The write guard judges the request as it was sent.
"""

import re
from functools import lru_cache
from urllib.parse import quote

from msgspec.structs import replace

from tooltape.replay.index import Index
from tooltape.replay.mcp_servers import McpServers
from tooltape.replay.settings import ReplaySettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.mcp.stdio import is_stdio
from tooltape.trace.step import Assumption
from tooltape.wire import urls
from tooltape.wire.codings import M, unwrap
from tooltape.wire.message import Exchange, Request, Response

_LOOPBACK = re.compile(r"(https?)://(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")
_Moves = tuple[tuple[str, str], ...]


class Origins:
    """The origins that one run uses in place of recorded ones."""

    def __init__(self, index: Index, settings: ReplaySettings) -> None:
        self._index, self._mcp_servers = index, McpServers(index, settings)
        self._aliases = {
            today: known
            for today, known in settings.aliases.items()
            if not (is_stdio(today) or is_stdio(known))
        }
        self._reachable = {*settings.live, *settings.sandbox}
        routes = (tool.route or "" for tool in index.catalog.settings.tools.values())
        self._declared = " ".join([*routes, *(name for s in settings.stubs for name in s.tool)])
        self._recorded_of: dict[str, str] = {}
        self._today_of: dict[str, str] = {}
        """For each recorded origin that the run has called, the one by which it last did."""
        self._moves: _Moves = ()
        """Those of them that differ."""
        self._doubts: dict[str, list[str]] = {}

    def as_recorded(self, request: Request, catalog: Catalog) -> Request:
        """The request as it would have been sent when the cassette was made."""
        if (today := request.origin) in self._reachable:
            return request
        is_unmoved = self._today_of.get(today) == today and len(self._recorded_of) == 1
        moved = request if is_unmoved else self._at_recorded_origin(request, catalog)
        return self._mcp_servers.as_recorded(moved, request, catalog)

    def _at_recorded_origin(self, request: Request, catalog: Catalog) -> Request:
        today = request.origin
        if today not in self._recorded_of:
            if known := self._aliases.get(today) or (
                today in self._index.tools_by_origin and today
            ):
                self._recorded_of[today] = known
                self._drop_guesses_at(today)
            elif len(fitting := self._fitting(request, catalog)) == 1:
                self._recorded_of[today] = fitting[0]
            elif fitting:
                self._doubts[today] = fitting
        if recorded := self._recorded_of.get(today):
            if self._today_of.get(recorded) != today:
                self._today_of[recorded] = today
                self._moves = tuple((old, new) for old, new in self._today_of.items() if old != new)
        elif len(free := self._free(today)) == 1:  # for its routes; it settles nothing
            recorded = free[0]
        return self._moved(request, recorded or today)

    def to_store(self, fetched: Exchange) -> Exchange:
        """A fetched miss joins the recordings of the origin that it stood for."""
        today, moves = fetched.request.origin, self._moves_back()
        if not moves:
            return fetched
        request = self._moved(unwrap(fetched.request), self._recorded_of.get(today, today))
        response = fetched.response and _relinked(unwrap(fetched.response), moves)
        return replace(fetched, request=request, response=response)

    def for_today(self, response: Response) -> Response:
        """With links and redirects that lead to where the agent finds the API."""
        return _relinked(response, self._moves) if self._moves else response

    def assumption(self, sent: Request) -> Assumption | None:
        return self._mcp_servers.assumption(sent)

    def doubt(self, origin: str) -> str:
        """What to add to the reason for a miss there."""
        own = None if origin in self._recorded_of else self._doubts.get(origin)
        if not (fitting := own or self._mcp_servers.doubts.get(origin)):
            return ""
        return (
            f". {origin} is not recorded, and may stand for {' or '.join(fitting)}: "
            f'say which, as in aliases: {{"{origin}": "{fitting[0]}"}}'
        )

    def _drop_guesses_at(self, recorded: str) -> None:
        """The service is where it was, so a port that was taken for it is another one's."""
        port = recorded.rpartition(":")[2]
        self._recorded_of = {
            today: known
            for today, known in self._recorded_of.items()
            if known != recorded
            or today in self._aliases
            or today.endswith(f":{port}")
            or today == recorded
        }

    def _free(self, today: str) -> list[str]:
        """The recorded loopback origins that no other origin stands for."""
        if not (local := _LOOPBACK.fullmatch(today)):
            return []
        if re.search(rf"{re.escape(today.partition('://')[2])}(?![\d:])", self._declared):
            return []  # a route or a stub knows it as a service of its own
        taken = {*self._today_of, *self._aliases.values(), *self._reachable}
        return [
            origin
            for origin in sorted(self._index.tools_by_origin.keys() - taken)
            if (other := _LOOPBACK.fullmatch(origin)) and other[1] == local[1]
        ]

    def _fitting(self, request: Request, catalog: Catalog) -> list[str]:
        """By tool and not by arguments: two services with `/items/{id}` hold different items."""
        return [
            origin
            for origin in self._free(request.origin)
            if catalog.read(replace(request, origin=origin)).name
            in self._index.tools_by_origin[origin]
        ]

    def _moves_back(self) -> _Moves:
        return tuple((new, old) for new, old in self._recorded_of.items() if old != new)

    def _moved(self, request: Request, origin: str) -> Request:
        """Links that the agent sends back move too."""
        if moves := self._moves_back():
            request = replace(_relinked(request, moves), target=_in_text(request.target, moves))
        return request if origin == request.origin else replace(request, origin=origin)


def _relinked(message: M, moves: _Moves) -> M:
    """A download, or a part of one, keeps its bytes."""
    message = message.with_headers(tuple((n, _in_text(v, moves)) for n, v in message.headers))
    is_download = (message.header("content-disposition") or "").lower().startswith("attachment")
    if is_download or message.header("content-range") or not (text := message.text("strict")):
        return message
    return message if (new := _in_text(text, moves)) == text else message.with_text(new)


def _in_text(text: str, moves: _Moves) -> str:
    pattern, spellings = _spellings(moves)
    return pattern.sub(lambda found: spellings.get(found[0], found[0]), text)


@lru_cache(maxsize=64)
def _spellings(moves: _Moves) -> tuple[re.Pattern[str], dict[str, str]]:
    """As it stands, as PHP's JSON escapes it, and inside a query. An XML namespace is no link."""
    spellings = {}
    for old, new in moves:
        port = urls.DEFAULT_PORTS[old.partition(":")[0]]
        for start in (old,) if re.search(r":\d+$", old) else (f"{old}:{port}", old):
            spellings[start] = new
            spellings[start.replace("/", r"\/")] = new.replace("/", r"\/")
            spellings[quote(start, "")] = quote(new, "")
    origins = "|".join(map(re.escape, spellings))
    return re.compile(rf"{urls.XML_NAMESPACE}|(?:{origins})(?![\w@-]|[.:]\w|%3A\d)"), spellings
