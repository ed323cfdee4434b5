"""Routes: `METHOD URL` patterns with `{parameters}` and `*` wildcards."""

import re
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote, unquote

from tooltape.wire import urls

_ROUTE = re.compile(r"\s*([A-Za-z]+|\*)\s+(?:(https?)://([^/\s?]+))?(/[^\s?]*)?(?:\?(\S*))?\s*")
_PIECE = re.compile(r"(\{[^{}/]+\}|\*+)")
_DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?($|[/\\;])")


def normal_path(path: str) -> str:
    """One spelling for each path. An escaped slash stays apart from a real one."""
    if "%" not in path and path.isascii():
        return path
    return "/".join(
        quote(unquote(segment, errors="surrogateescape"), "!$&'()*+,;=:@", errors="surrogateescape")
        for segment in path.split("/")
    )


@dataclass(frozen=True)
class Route:
    method: str
    origin: re.Pattern[str]
    path: re.Pattern[str]
    parameters: tuple[str, ...]
    query: dict[str, Any]
    """Query fields that the request must have, for APIs that name the action there."""
    precedence: tuple[int, ...]
    """Lowest for the most specific route."""

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _ROUTE.fullmatch(text)
        if not parts or not (parts[3] or parts[4]):
            raise ValueError("write a route like 'GET https://api.shop.test/orders/{order_id}'")
        method, scheme, authority, path, query = parts.groups("")
        origin = ".*"
        if authority:
            authority = authority.lower().removesuffix(f":{urls.DEFAULT_PORTS[scheme]}")
            origin = re.escape(f"{scheme}://{authority}").replace(r"\*", "[^:]*")
        pieces = _PIECE.split(path or "/")
        literals, holes = pieces[::2], pieces[1::2]
        parameters = tuple(hole[1:-1] for hole in holes if hole[0] == "{")
        pattern = re.escape(normal_path(literals[0]))
        for hole, literal in zip(holes, literals[1:], strict=True):
            pattern += ("([^/]+)" if hole[0] == "{" else ".*") + re.escape(normal_path(literal))
        precedence = (len(holes) - len(parameters), -len("".join(literals) + query), method == "*")
        return cls(
            method.upper(),
            re.compile(origin),
            re.compile(pattern),
            parameters,
            urls.parse_form(query),
            (*precedence, not authority),
        )

    def match(
        self, method: str, origin: str, path: str, query: dict[str, Any]
    ) -> re.Match[str] | None:
        """The match of a normal path, with a group for each parameter."""
        if self.method not in (method, "*") or not self.origin.fullmatch(origin):
            return None
        found = self.path.fullmatch(path)
        if not found or any(query.get(name) != value for name, value in self.query.items()):
            return None
        # A server may fold `..` and so reach a path that the route does not cover.
        return None if _DOT_SEGMENT.search(unquote(unquote(path))) else found
