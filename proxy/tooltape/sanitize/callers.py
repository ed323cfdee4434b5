"""Marks that tell callers apart, made from the credentials that a request loses.

    Authorization: Bearer sk_live_A      authorization   a keyed hash of the token
    Cookie: sid=S; _ga=GA1.2             cookie sid      the stand-in of S, if the API issued S
    GET /me?api_key=K                    field api_key   a keyed hash of K

Replay hands out the stand-in of a token that the API issued, and the agent sends that back, so such
a token is marked by its stand-in. That mark is the same under every key.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.kinds.secret import CREDENTIAL, TOKEN_PREFIX
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire import jsontext, urls
from tooltape.wire.content import content_of
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Headers, Request

_DIGITS = 20
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[0-9a-f]{{{_DIGITS}}}")
MARK = re.compile(rf"({TOKEN_PREFIX})?[0-9a-f]{{{_DIGITS}}}")
_STAND_INS = re.compile(rf"{_TOKEN.pattern}|{jwt.SHAPE}")
_REDACTED = PLACEHOLDER.encode()

# What changes while the caller does not
_CHANGING_SECRETS = re.compile(
    r"(^|_)(signature|sig|sign|hmac|nonce|otp|dpop|proxy)(_|$)|[cx]srf|captcha"
    r"|(security|authenticity|verification)_token$"
)
_CHANGING_COOKIES = re.compile(
    r"_ga|_gid|_gcl|_fb[pc]|__utm|_hj|_pk_|_dd_s|_uet|ajs_|amp_|mp_|optanon|__stripe_|_?_cf|cf_"
    r"|awsalb|awselb|arraffinity|bigipserver|incap_|visid_|ak_bmsc|bm_s|_abck|datadome|.*[cx]srf",
    re.IGNORECASE,
)
_CHANGING_CLAIMS = frozenset(
    {"iat", "exp", "nbf", "jti", "nonce", "auth_time", "at_hash", "uti", "rh", "aio", "qsh", "uri"}
)
_SIGNER = re.compile(
    r"\b(?:credential|username|oauth_token|oauth_consumer_key|keyid|id|apikey|token|mchid)"
    r'="?([^\s",/]+)',
    re.IGNORECASE,
)
_PLAIN_SCHEMES = frozenset({"bearer", "basic", "token", "key", "apikey", "api-key"})
# Not passwords, PINs or card codes: whoever has the key could find those by trying.
_CREDENTIAL_FIELDS = re.compile(r"(token|key|key_id|secret|credential|auth|jwt|assertion|sessid)$")


def caller_of(sent: Request, clean: Request, stand_ins: StandIns) -> Headers:
    """The place and mark of each credential that `sent` has and its sanitized form has not."""
    found = _credentials(sent, clean)
    return tuple({p: _mark(v, stand_ins) for p, v in found if v and v != PLACEHOLDER}.items())


def is_issued(mark: str) -> bool:
    """Whether it marks a token that the API gave out in a recording."""
    return mark.startswith(TOKEN_PREFIX)


def issued_in(text: str) -> list[str]:
    """The marks of the tokens whose stand-ins a sanitized text holds."""
    return [_mark_of_stand_in(found) for found in _STAND_INS.findall(text)]


def _mark(credential: str, stand_ins: StandIns) -> str:
    pair = stand_ins.known(credential)
    if pair and pair.kind != CREDENTIAL.name:
        return _mark_of_stand_in(pair.stand_in)
    if stand_ins.is_stand_in(credential):
        return _mark_of_stand_in(credential)
    claims = jwt.claims_of(credential) or {}
    if lasting := {name: value for name, value in claims.items() if name not in _CHANGING_CLAIMS}:
        credential = jsontext.canonical(lasting).decode(errors="replace")
    return stand_ins.key.hash("caller", credential)[:_DIGITS]


def _mark_of_stand_in(stand_in: str) -> str:
    if _TOKEN.fullmatch(stand_in):
        return stand_in
    return TOKEN_PREFIX + hashlib.sha256(stand_in.encode(errors="replace")).hexdigest()[:_DIGITS]


def _credentials(sent: Request, clean: Request) -> Iterator[tuple[str, str]]:
    for (name, value), (_, left) in zip(sent.headers, clean.headers, strict=True):
        if PLACEHOLDER in left:
            yield from _in_header(name.lower(), value, left)
    if PLACEHOLDER in clean.target:
        segments = zip(sent.path.split("/"), clean.path.split("/"), strict=False)
        yield "path", "/".join(was for was, left in segments if PLACEHOLDER in left and was != left)
        yield from _in_fields(urls.parse_form(sent.query), urls.parse_form(clean.query))
    if _REDACTED in clean.body:
        yield from _in_fields(content_of(sent), content_of(clean))


def _in_header(name: str, value: str, left: str) -> Iterator[tuple[str, str]]:
    if name == "cookie" and "=" in value:
        cookies = (each.strip().partition("=") for each in value.split(";"))
        lasting = (cookie for cookie in cookies if not _CHANGING_COOKIES.match(cookie[0]))
        for number, (cookie, _, content) in enumerate(lasting, 1):
            # A name can hold an e-mail address, so one that the header has lost stays lost.
            yield f"cookie {cookie if f'{cookie}=' in left else number}", content.strip('"')
    elif not _is_changing(name):
        scheme, _, rest = left.partition(" ")
        if left == PLACEHOLDER:
            yield name, value
        elif rest == PLACEHOLDER:
            yield name, _signer(scheme.lower(), value.partition(" ")[2].strip())


def _signer(scheme: str, credentials: str) -> str:
    """Of a signature that is made anew for each request, the part that says whose it is."""
    if "," in credentials:
        return " ".join(sorted(_SIGNER.findall(credentials)))
    return credentials if scheme in _PLAIN_SCHEMES else credentials.partition(":")[0]


def _in_fields(sent: Any, clean: Any) -> Iterator[tuple[str, str]]:
    if not (isinstance(sent, Mapping) and isinstance(clean, Mapping)):
        return
    for name, left in clean.items():
        value, field = sent.get(name), snake(name)
        if left != PLACEHOLDER:
            yield from _in_fields(value, left)
        elif isinstance(value, str) and _CREDENTIAL_FIELDS.search(field) and not _is_changing(name):
            is_scoped = field in ("x_amz_credential", "x_goog_credential")  # KEY/DATE/REGION
            yield f"field {name}", value.partition("/")[0] if is_scoped else value


@lru_cache(maxsize=1024)
def _is_changing(name: str) -> bool:
    return _CHANGING_SECRETS.search(snake(name)) is not None
