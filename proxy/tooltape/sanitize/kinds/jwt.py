"""JSON Web Tokens, whose replacements must still parse: clients read their claims."""

import base64
import re
from typing import Any

from tooltape.sanitize.formats.encoded import decode_text
from tooltape.wire import jsontext

SHAPE = r"eyJ[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{4,}+\.[A-Za-z0-9_-]*+"
_WHOLE = re.compile(SHAPE)
FAR_FUTURE = 4102444800
"""2100-01-01 as Unix time: when a token expires whose lifetime is unknown."""


def claims_of(token: str) -> dict[str, Any] | None:
    claims = _WHOLE.fullmatch(token) and jsontext.parse(decode_text(token.split(".")[1]) or "")
    return claims if isinstance(claims, dict) else None


def forge(claims: dict[str, Any], signature: str) -> str:
    """A token that no server accepts."""
    return ".".join(
        map(_encoded, ('{"alg":"HS256","typ":"JWT"}', jsontext.dump(claims), signature))
    )


def with_claims(token: str, claims: dict[str, Any]) -> str:
    header, _, signature = token.split(".")
    return f"{header}.{_encoded(jsontext.dump(claims))}.{signature}"


def _encoded(part: str) -> str:
    return base64.urlsafe_b64encode(part.encode()).decode().rstrip("=")


def is_forged(token: str) -> bool:
    signature = _WHOLE.fullmatch(token) and decode_text(token.rpartition(".")[2])
    return "tooltape-" in (signature or "")
