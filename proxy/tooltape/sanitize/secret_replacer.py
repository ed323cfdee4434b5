import re
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from tooltape.sanitize.formats.encoded import decode_text
from tooltape.sanitize.kinds import jwt, secret
from tooltape.sanitize.kinds.secret import COOKIE, CREDENTIAL, CURSOR, TOKEN, TOKEN_PREFIX
from tooltape.sanitize.place import Place
from tooltape.sanitize.stand_ins import StandIns
from tooltape.tools.conventions import is_id_field
from tooltape.wire.fields import PLACEHOLDER

_AUTHORIZATION = re.compile(r"([A-Za-z][\w-]{2,20}) +(\S.*)")
_COOKIE_VALUE = re.compile(r'(?<==)("?)([^;"]+)')
_REMEMBERED_HANDOUTS = 4096


class SecretReplacer:
    """Decides what a secret becomes, which depends on whose it is."""

    def __init__(self, stand_ins: StandIns, sanitize_claims: Callable[[Any], Any]) -> None:
        self.from_agent = True
        """Whose message is being walked: the agent's or the API's."""
        self.key_fields: frozenset[str] = frozenset()
        """Declared idempotency keys. One that looks secret gets a stand-in, so two stay two."""
        self._stand_ins, self._sanitize_claims = stand_ins, sanitize_claims
        self._handouts = OrderedDict[str, None]()

    def header(self, field: str, value: str) -> str | None:
        """None for a header that has no syntax of its own around its secrets."""
        if field == "cookie" and "=" in value:
            return _COOKIE_VALUE.sub(self._cookie, value)
        if field == "set_cookie":
            cookie, semicolon, attributes = value.partition(";")
            return _COOKIE_VALUE.sub(self._cookie, cookie) + semicolon + attributes
        if not field.endswith("authorization") or not (login := _AUTHORIZATION.fullmatch(value)):
            return None
        scheme, credentials = login.groups()
        if scheme.lower() == "basic" and (plain := decode_text(credentials)):
            user, _, password = plain.partition(":")
            self._stand_ins.replace(CREDENTIAL, password or user)
        if "," not in credentials:  # otherwise a signature, made anew for each request
            self._stand_ins.replace(CREDENTIAL, credentials)
        return f"{scheme} {PLACEHOLDER}"

    def _cookie(self, cookie: re.Match[str]) -> str:
        quote, value = cookie.groups()
        if not self.from_agent:
            return quote + self._stand_ins.replace(COOKIE, value)
        if COOKIE.is_distinctive(value):
            self._stand_ins.replace(CREDENTIAL, value)
        return quote + PLACEHOLDER

    def replace(self, place: Place, value: str) -> str:
        stand_ins = self._stand_ins
        is_key = place.field in self.key_fields
        if not self.from_agent or is_key or secret.REFERENCE_FIELDS.search(place.field):
            return self._issued(value)
        if place.field in secret.AMBIGUOUS_FIELDS and not place.rule:
            if not stand_ins.known(value):  # once it is, its pair decides
                stand_ins.journal.forbid_reuse()
            is_cursor = place.field and value in self._handouts
            return stand_ins.replace(CURSOR if is_cursor else CREDENTIAL, value)
        if not place.field.endswith(("signature", "sign")):  # made anew for each request
            stand_ins.replace(CREDENTIAL, value)
        if value == PLACEHOLDER:
            return value
        return stand_ins.precedent.forbidden.shown(value, PLACEHOLDER)

    def in_path(self, place: Place, value: str) -> str:
        """Unless it is the agent's own key, it picks a thing, so two values must stay two."""
        is_own = place.field.endswith("key") and not place.rule
        return self.replace(place, value) if is_own else self._issued(value)

    def _issued(self, value: str) -> str:
        """A stand-in of its own, which counts in a match."""
        if value.startswith(TOKEN_PREFIX):
            return value
        claims = jwt.claims_of(value)
        if claims is None or self._stand_ins.is_stand_in(value):
            return self._stand_ins.replace(TOKEN, value)
        signature = TOKEN_PREFIX + self._stand_ins.key.hash("jwt", value)
        return self._stand_ins.replace(
            TOKEN, value, jwt.forge(self._sanitize_claims(claims), signature)
        )

    def notice(self, place: Place, value: str) -> None:
        """Remember the cursors and ids that the API hands out: they are no credentials."""
        if not self.from_agent and (secret.is_cursor_field(place.field) or is_id_field(place.name)):
            self._stand_ins.journal.effects.append(partial(self._hand_out, value))
            self._hand_out(value)

    def _hand_out(self, value: str) -> None:
        self._handouts[value] = None
        if len(self._handouts) > _REMEMBERED_HANDOUTS:
            self._handouts.popitem(last=False)
