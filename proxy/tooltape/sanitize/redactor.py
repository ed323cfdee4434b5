"""Decides what becomes of each value that the walker finds."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from tooltape.sanitize.kinds import PERSONAL, secret
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.kinds.secret import COOKIE, CREDENTIAL, CURSOR, TOKEN, TOKEN_PREFIX
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.recaller import Edit, Recaller, apply_edits
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire.fields import PLACEHOLDER, is_id_field

_AUTHORIZATION = re.compile(r"([A-Za-z][\w-]{2,20}) +(\S.*)")
_COOKIE_VALUE = re.compile(r'(?<==)("?)([^;"]+)')
_REMEMBERED_HANDOUTS = 4096


@lru_cache(maxsize=8192)
def _kinds_by_field(field: str) -> tuple[Kind, ...]:
    return tuple(kind for kind in PERSONAL.values() if kind.fields and kind.fields.search(field))


_is_secret_field = lru_cache(maxsize=8192)(secret.is_secret_field)


class Redactor(Recaller):
    def __init__(
        self, rules: Mapping[str, str], stand_ins: StandIns, secrets: Sequence[str]
    ) -> None:
        super().__init__(rules, stand_ins)
        self.from_agent = True
        """Whose message is being walked: the agent's or the API's."""
        self.uninspected = 0
        self._secrets = secrets
        self._handouts: dict[str, None] = {}

    def binary(self, body: bytes) -> bytes:
        self.uninspected += 1
        return body

    def header(self, name: str, value: str) -> str:
        place = self.enter(NOWHERE, name)
        if place.rule is None:
            if place.field == "cookie":
                return _COOKIE_VALUE.sub(self._cookie, value)
            if place.field == "set_cookie":
                cookie, semicolon, attributes = value.partition(";")
                return _COOKIE_VALUE.sub(self._cookie, cookie) + semicolon + attributes
            if place.field.endswith("authorization") and (login := _AUTHORIZATION.fullmatch(value)):
                return f"{login[1]} {self._authorization(login[1], login[2])}"
        return super().header(name, value)

    def _cookie(self, cookie: re.Match[str]) -> str:
        quote, value = cookie.groups()
        if not self.from_agent:
            return quote + self._stand_ins.replace(COOKIE, value)
        if COOKIE.is_distinctive(value):
            self._stand_ins.replace(CREDENTIAL, value)
        return quote + PLACEHOLDER

    def _authorization(self, scheme: str, credentials: str) -> str:
        if "," in credentials:  # a signature, made anew for each request
            return PLACEHOLDER
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(credentials).decode().partition(":")
                self._stand_ins.replace(CREDENTIAL, password or user)
        self._stand_ins.replace(CREDENTIAL, credentials)
        return PLACEHOLDER

    def target(self, target: str) -> str:
        return super().target(self._without_known_secrets(target))

    def value(self, place: Place, text: str) -> str:
        if not text.strip():
            return text
        text = self._without_known_secrets(text)
        if place.rule == "keep":
            return text
        if self._is_secret(place, text):
            return self._secret(place, text)
        if kind := self._personal_kind(place, text):
            replace = partial(self._stand_ins.replace, kind)
            return apply_edits(text, ((start, end, replace) for start, end in kind.units(text)))
        if not self.from_agent and (
            secret.CURSOR_FIELDS.search(place.field) or is_id_field(place.name)
        ):
            self._remember_handout(text)
        return super().value(place, text)

    def _without_known_secrets(self, text: str) -> str:
        for known in self._secrets:
            text = text.replace(known, PLACEHOLDER)
        return text

    def _is_secret(self, place: Place, text: str) -> bool:
        if place.rule:
            return place.rule == "secret"
        if place.field == "key":  # Google's API keys; elsewhere `key` names a thing
            return place.in_url and len(text) >= 20 and "/" not in text
        if place.field.endswith("signature") and " " in text:  # of a letter or a function
            return False
        return _is_secret_field(place.field) and secret.could_be_secret(text)

    def _secret(self, place: Place, text: str) -> str:
        stand_ins = self._stand_ins
        if not self.from_agent:
            return text if text.startswith(TOKEN_PREFIX) else stand_ins.replace(TOKEN, text)
        if place.field in secret.AMBIGUOUS_FIELDS and not place.rule:
            return stand_ins.replace(CURSOR if text in self._handouts else CREDENTIAL, text)
        if not place.field.endswith("signature"):  # made anew for each request
            stand_ins.replace(CREDENTIAL, text)
        return PLACEHOLDER

    def _remember_handout(self, text: str) -> None:
        self._handouts[text] = None
        if len(self._handouts) > _REMEMBERED_HANDOUTS:
            del self._handouts[next(iter(self._handouts))]

    def _personal_kind(self, place: Place, text: str) -> Kind | None:
        if place.rule:
            return PERSONAL[place.rule]
        return next((k for k in _kinds_by_field(place.field) if k.claims(place, text)), None)

    def edits(self, place: Place, text: str) -> Iterator[Edit]:
        yield from super().edits(place, text)
        in_id = is_id_field(place.name)
        for kind in PERSONAL.values():
            if not (in_id and kind.resembles_ids):
                for start, end in kind.find(text):
                    yield start, end, partial(self._stand_ins.replace, kind)
