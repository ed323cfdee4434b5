"""Expiries for a file that another tool plays as it stands, on whatever day."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tooltape.convert.extension import Prolonged, with_texts
from tooltape.sanitize.callers import issued_in
from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.known_values import Edit
from tooltape.session.expiries.moments import DAY_S
from tooltape.session.expiries.shifter import ExpiryShifter
from tooltape.tools import conventions
from tooltape.tools.catalog import Catalog
from tooltape.wire.message import Exchange

# Decades, yet few enough that a cookie's year of two digits is still read as the future.
_ADDED_S = 30 * 365 * DAY_S
_UNDATED = "2001-09-10"
"""Earlier than any recording, and later than the date with which a cookie is deleted."""


class LastingShifter(ExpiryShifter):
    """A shifter that adds decades to each expiry that lay ahead. Times of issue and links stay."""

    def prolonged(self, exchange: Exchange, catalog: Catalog) -> Prolonged:
        """A token that the request presents is spelled as an earlier answer gave it."""
        tokens = {old: new for new, old in self._recorded.items() if jwt.PATTERN.fullmatch(old)}
        request = with_texts(exchange.request, tokens)
        if (response := exchange.response) and self.may_move(response):
            then = exchange.started_at or response.header("date") or _UNDATED
            response = self.shifted(response, catalog.read(exchange.request), then, _UNDATED)
        moved = replace(exchange, request=request, response=response)
        if moved == exchange:
            return exchange, {}
        parts = (part for part in (request, response) if part)
        shown = request.target + "".join(f"{part.headers}{part.text()}" for part in parts)
        return moved, {new: old for new, old in self._recorded.items() if new in shown}

    def _distance(self, unix_s: int) -> int:
        return _ADDED_S if (self._then or 0) < unix_s < jwt.FAR_FUTURE else 0

    def _tokens_and_links(self, text: str) -> Iterator[Edit]:
        return ((*found.span(), self._token) for found in jwt.PATTERN.finditer(text))

    def _token(self, token: str) -> str:
        claims = jwt.claims_of(token) if jwt.is_forged(token) else None
        if not claims or not isinstance(expiry := claims.get("exp"), int | float):
            return token
        if not (added_s := self._distance(int(expiry))):
            return token
        return self._with_claims(token, {**claims, "exp": expiry + added_s})

    def _credential_time(self, name: str, text: str) -> str:
        if name == "created_at":  # clients add `expires_in` to it
            return self._moved(name, text, by_s=_ADDED_S)
        is_issue = conventions.ISSUE_FIELDS.fullmatch(name)
        return text if is_issue else super()._credential_time(name, text)


def prolong(exchanges: Sequence[Exchange], catalog: Catalog) -> list[Prolonged]:
    callers = (each for exchange in exchanges for each in exchange.request.caller)
    logins = {mark for place, mark in callers if not place.startswith(("field ", "path"))}
    shifter = LastingShifter(lambda stand_in: not logins.isdisjoint(issued_in(stand_in)))
    return [shifter.prolonged(exchange, catalog) for exchange in exchanges]
