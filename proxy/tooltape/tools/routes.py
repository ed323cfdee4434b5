"""Routes: `METHOD URL` patterns with `{parameters}` and `*` wildcards."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote, unquote

from tooltape.wire import urls
from tooltape.wire.fields import snake

_ROUTE = re.compile(r"\s*([A-Za-z]+|\*)\s+(?:(https?)://([^/\s?]+))?(/[^\s?]*)?(?:\?(\S*))?\s*")
_PIECE = re.compile(r"(\{[^{}/]+\}|\*+)")
_DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?($|[/\\;])")
_ANY_SEGMENT = "{}"

T = TypeVar("T")


def normal_path(path: str) -> str:
    """One spelling for each path. An escaped slash stays apart from a real one."""
    if "%" not in path and path.isascii():
        return path
    if "/" in path:  # a segment's spelling must not depend on its neighbours
        return "/".join(map(normal_path, path.split("/")))
    return quote(unquote(path, errors="surrogateescape"), "!$&'()*+,;=:@", errors="surrogateescape")


def literal(path: str) -> str:
    """A path as a route spells it when its stars and spaces are meant as they are."""
    return re.sub(r"[*\s]", lambda character: quote(character[0]), path)


def name_from_path(method: str, path: str) -> str:
    """`GET /orders/{id}` gives `get_orders_by_id`."""
    return snake(f"{method} {path.replace('{', ' by ')}")


@dataclass(frozen=True)
class Route:
    """A parsed `METHOD URL` pattern."""

    method: str
    origin_pattern: str
    path_pattern: str
    segments: tuple[str, ...]
    """The path's segments before any wildcard, with `{}` for one that holds a parameter."""
    has_wildcard: bool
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
        for hole, after in zip(holes, literals[1:], strict=True):
            pattern += ("([^/]+)" if hole[0] == "{" else ".*") + re.escape(normal_path(after))
        precedence = (len(holes) - len(parameters), -len("".join(literals) + query), method == "*")
        fixed, wildcard, _ = (path or "/").partition("*")
        segments = fixed.split("/")[: -1 if wildcard else None]
        return cls(
            method.upper(),
            origin,
            pattern,
            tuple(_ANY_SEGMENT if "{" in segment else normal_path(segment) for segment in segments),
            bool(wildcard),
            parameters,
            urls.parse_form(query),
            (*precedence, not authority),
        )

    # Compiled on first use: a spec has hundreds of routes, and a run meets few.
    @cached_property
    def origin(self) -> re.Pattern[str]:
        return re.compile(self.origin_pattern)

    @cached_property
    def path(self) -> re.Pattern[str]:
        return re.compile(self.path_pattern)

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


@dataclass
class _Branch:
    children: dict[str, "_Branch"] = field(default_factory=dict)
    ending_here: list[int] = field(default_factory=list)
    going_on: list[int] = field(default_factory=list)


class RouteTable(Generic[T]):
    """Routes in a tree of path segments, so that a lookup tries only the few that may fit."""

    def __init__(self, entries: Iterable[tuple[Route, T]]) -> None:
        self._entries = sorted(entries, key=lambda entry: entry[0].precedence)
        self._root = _Branch()
        for rank, (route, _) in enumerate(self._entries):
            branch = self._root
            for segment in route.segments:
                branch = branch.children.setdefault(segment, _Branch())
            (branch.going_on if route.has_wildcard else branch.ending_here).append(rank)

    def find(
        self, method: str, origin: str, path: str, query: dict[str, Any]
    ) -> tuple[T, Route, re.Match[str]] | None:
        """The most specific route that fits a normal path."""
        if not self._entries:
            return None
        branches = [self._root]
        ranks: list[int] = []
        for segment in path.split("/"):
            parents, branches = branches, []
            for parent in parents:
                ranks += parent.going_on
                branches += filter(None, map(parent.children.get, {segment, _ANY_SEGMENT}))
        for branch in branches:
            ranks += branch.ending_here
        for rank in sorted(ranks):
            route, value = self._entries[rank]
            if found := route.match(method, origin, path, query):
                return value, route, found
        return None
