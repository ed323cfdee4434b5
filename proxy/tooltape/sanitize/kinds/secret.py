"""Secrets. The agent's own become a placeholder; those that the API issued get a stand-in."""

import re
from functools import lru_cache
from random import Random

from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER, is_wording

TOKEN_PREFIX = "tooltape-"

SECRET_FIELDS = re.compile(
    r"(^|_)("
    r"pass(word|wd|phrase|code)?(_?(hash|confirm|confirmation))?|pwd|credentials?|jwt|bearer"
    r"|secrets?(_(string|value))?|(access|refresh|api|auth)_tokens|token_hint"
    r"|authorization|auth|cookie|pin_?code|security_code|cvv2?|cvc2?|otp"
    r"|assertion|code_verifier|signature|sig|hmac"
    r"|(api|app|access|secret|private|auth|client|consumer|signing|encryption|license|master"
    r"|subscription|session|account|service|functions)_?keys?(_id)?"
    r"|[a-z]*token|(php|j)?sess(ion)?id"
    r")$|(密码|密钥|令牌|口令|验证码)$"
)
CURSOR_FIELDS = re.compile(
    r"(^|_)(page|paging|pagination|next|prev|previous|continuation|cursor|after|before|marker"
    r"|sync|resume|scroll|start|starting|offset|forward|backward)_?(token|key)?$"
)
HARMLESS_FIELDS = re.compile(
    r"(idempoten[a-z]+|request|client|progress|bos|eos|pad|stop|per|first|thought)_?(token|signature)$"
    r"|^access_control_|(^|_)(boarding|day|season|first|second|has|is|use|requires?|prior)_(pass|auth)"
    r"|^pass$|(^|_)(total|cached|max|num|input|output|prompt|completion)_token$"
)
REFERENCE_FIELDS = re.compile(
    r"(^|_)(card|(?<!service_)account|bank|payment(_method)?|source|transaction|order|device)_token$"
)
"""Secret, but they say which thing is meant rather than who asks."""
AMBIGUOUS_FIELDS = frozenset({"token", "key", ""})
"""A credential, unless the API handed the value out earlier in the run."""

_CALLER_HEADERS = re.compile(r"(?!x_amzn?_)(\w+_)?client_?token")
"""As an argument, or in AWS's header, the same words name an idempotency key."""
_VAULTS = ("secrets", "credentials")
_TICKER = re.compile(r"[A-Z]{2,5}")
_NOT_A_SECRET = re.compile(r"true|false|null|none|nil|undefined|required|optional|\W*", re.I)


@lru_cache(maxsize=8192)
def is_cursor_field(field: str) -> bool:
    return CURSOR_FIELDS.search(field) is not None


@lru_cache(maxsize=8192)
def _is_secret_field(field: str) -> bool:
    is_harmless = is_cursor_field(field) or HARMLESS_FIELDS.search(field)
    return not is_harmless and SECRET_FIELDS.search(field) is not None


def may_be_secret(name: str, field: str) -> bool:
    """False if no place and no value could make `is_secret` true of this field."""
    is_named = field in ("key", "code", "sign") or name.isupper() or _is_secret_field(field)
    return is_named or field.endswith(("client_token", "clienttoken"))


def is_secret(place: Place, value: str) -> bool:
    """Whether a value is a secret by its field."""
    field = place.field
    if place.name and place.parent and not place.siblings:
        # A header, or a value under its label: {"domain_secrets": [{"name": ..., "value": ...}]}
        is_header = place.parent is NOWHERE
        if (
            _CALLER_HEADERS.fullmatch(field)
            if is_header
            else place.parent.field.endswith("secrets")
        ):
            return True
    if not may_be_secret(place.name, field):
        return False
    if field == "key":  # Google's API keys; elsewhere `key` names a thing
        return place.owner in _VAULTS or (place.in_url and len(value) >= 20 and "/" not in value)
    if field == "code":  # OAuth's, on its way back to the client
        return place.in_url and len(value) >= 16 and "state" in place.siblings
    if field == "sign":  # of a request to Alipay, Taobao or WeChat Pay
        return len(value) >= 32 and " " not in value
    if place.name.isupper() and place.owner in _VAULTS:
        return True
    if not _is_secret_field(field) or _NOT_A_SECRET.fullmatch(value):
        return False
    if field.endswith("token"):
        return "logprob" not in place.siblings and not _TICKER.fullmatch(value)
    if field.endswith(("signature", "sig")):  # unlike a letter's, a function's or a prescription's
        return place.in_url or not is_wording(value)
    return value[0] not in "{[" or jsontext.parse_container(value) is None


class Credential(Kind):
    name = "credential"

    def identity(self, value: str) -> str:
        return value

    def invent(self, value: str, random: Random) -> str:
        return PLACEHOLDER

    def could_be_stand_in(self, value: str) -> bool:
        return False

    def is_distinctive(self, value: str) -> bool:
        if value.isalpha() or value.isdigit():
            return len(value) >= 9 and not SECRET_FIELDS.fullmatch(value.lower())
        return len(value) >= 6


class Token(Credential):
    name = "token"

    def invent(self, value: str, random: Random) -> str:
        if value.isdecimal():
            return Kind.invent(self, value, random)
        # Unlike any provider's key on purpose: secret scanners must stay quiet on a cassette.
        return TOKEN_PREFIX + random.randbytes(10).hex()

    def could_be_stand_in(self, value: str) -> bool:
        return value.isdecimal()  # all others say what they are


class Cookie(Token):
    name = "cookie"

    def is_distinctive(self, value: str) -> bool:
        return len(value) >= 16  # shorter ones are often a locale, a theme or a plain id


class Cursor(Kind):
    """A value that the API handed out and the agent sent back in an ambiguous field."""

    name = "cursor"

    def invent(self, value: str, random: Random) -> str:
        return value

    def is_distinctive(self, value: str) -> bool:
        return False


CREDENTIAL, TOKEN, COOKIE, CURSOR = Credential(), Token(), Cookie(), Cursor()
