"""The credentials that `--header` gives, in place of those that a cassette has lost."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote_plus

from msgspec.structs import replace

from tooltape.errors import TooltapeError
from tooltape.sanitize.unreal import UnrealValues
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Headers, Request

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\x00-\x1f\x7f]*\S)\s*", re.ASCII)
_SHORTEST_SECRET = 8


def parse_headers(lines: Iterable[str]) -> Headers:
    headers = []
    for line in lines:
        if not (parts := _HEADER.fullmatch(line)):  # it may be a secret, so it is not quoted
            raise TooltapeError('write --header as "NAME: VALUE", on one line and with a value')
        headers.append((parts[1], parts[2]))
    return tuple(headers)


class Credentials:
    """Turns a planned request into the one to send, and the one to store."""

    def __init__(self, given: Headers, recorded: Sequence[Request], unreal: UnrealValues) -> None:
        """`recorded` are the run's requests to the APIs that may be read."""
        self._given, self._unreal = given, unreal
        self._origins = {name: _origins_for(name.lower(), recorded) for name, _ in given}
        self._callers: dict[str, set[Headers]] = {}
        for request in (each for each in recorded if each.caller):
            self._callers.setdefault(request.origin, set()).add(request.caller)
        in_clear = {value for request in recorded for _, value in request.headers}
        values = (value for _, value in given if value not in in_clear)
        parts = {part for value in values for part in (value, value.split()[-1])}
        self.secrets = [part for part in parts if len(part) >= _SHORTEST_SECRET]

    def _for(self, origin: str) -> Headers:
        """If the run called none of the chosen APIs, nothing speaks against any."""
        return tuple(h for h in self._given if origin in (self._origins[h[0]] or {origin}))

    def to_send(self, planned: Request) -> Request:
        """Without the credentials that are gone, and with those that were given."""
        headers = tuple(each for each in planned.headers if not self._unreal.in_text(each[1]))
        fields = (f for f in planned.query.split("&") if f and not _is_gone(f))
        target = f"{planned.path}?{'&'.join(fields)}".removesuffix("?")
        request = replace(planned, headers=headers, target=target, caller=())
        if isinstance(body := request.json(), dict) and PLACEHOLDER in body.values():
            request = request.with_json({k: v for k, v in body.items() if v != PLACEHOLDER})
        for name, value in self._for(planned.origin):
            request = request.with_header(name, value)
        return request

    def to_store(self, planned: Request) -> Request:
        """A renewed token is still the run's caller. Among several, it must speak for itself."""
        if len(self._callers.get(planned.origin, ())) > 1 and planned.caller:
            return self.to_send(planned)
        for name, value in self._for(planned.origin):
            if (old := planned.header(name.lower())) and not self._unreal.in_text(old):
                planned = planned.with_header(name, value)
        return planned

    def are_missing(self, planned: Request) -> bool:
        return bool(planned.caller) and not self._for(planned.origin)


def _is_gone(field: str) -> bool:
    return unquote_plus(field.partition("=")[2]) == PLACEHOLDER


def _origins_for(header: str, recorded: Sequence[Request]) -> set[str]:
    """One API's key must not go to another."""
    origins = {request.origin for request in recorded}
    had_it = [request for request in recorded if request.header(header) is not None]
    marks: dict[str, set[str]] = {}
    for request in had_it:
        own = (mark for place, mark in request.caller if place.split()[0] == header)
        marks.setdefault(request.origin, set()).update(own)
    if len(marks or origins) > 1 and len({frozenset(each) for each in marks.values()}) != 1:
        hosts = " or ".join(sorted(marks or origins))
        raise TooltapeError(f"--header {header} may be for {hosts}; choose with --only-host")
    return set(marks) or origins
