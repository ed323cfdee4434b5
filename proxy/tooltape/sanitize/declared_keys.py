"""Where a field such as `token` is a tool's idempotency key, and so no credential."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from tooltape.tools.conventions import SAFE_METHODS
from tooltape.tools.routes import Route, normal_path
from tooltape.tools.settings import Tool
from tooltape.wire.fields import snake
from tooltape.wire.message import Request

_NONE = frozenset[str]()


@dataclass(frozen=True)
class DeclaredKeys:
    """The fields that tools declare as their idempotency keys, each with its tool's route."""

    entries: tuple[tuple[str, Route | None], ...] = ()

    @classmethod
    def of(cls, tools: Iterable[Tool]) -> Self:
        entries = (
            (snake(key.rpartition(".")[2]), Route.parse(tool.route) if tool.route else None)
            for tool in tools
            if (key := tool.idempotency_key)
        )
        return cls(tuple(entries))

    def fields_of(self, request: Request | None) -> frozenset[str]:
        """All of them, for data that belongs to no request."""
        if not self.entries:
            return _NONE
        return frozenset(
            field for field, route in self.entries if request is None or _covers(route, request)
        )


def _covers(route: Route | None, request: Request) -> bool:
    if route is None:
        return request.method not in SAFE_METHODS
    # A POST may carry another method, and the route's action may stand in a header or the body.
    method = route.method if request.method == "POST" else request.method
    return bool(route.match(method, request.origin, normal_path(request.path), route.query))
