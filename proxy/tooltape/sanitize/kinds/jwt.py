"""JSON Web Tokens, whose replacements must still parse: clients read their claims."""

import base64
import re
from typing import Any

from tooltape.sanitize.formats.encoded import decode_text
from tooltape.tools.protocols.oauth import FAR_FUTURE
from tooltape.wire import jsontext

SHAPE = r"eyJ[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{4,}+\.[A-Za-z0-9_-]*+"
_WHOLE = re.compile(SHAPE)


def claims_of(token: str) -> dict[str, Any] | None:
    claims = _WHOLE.fullmatch(token) and jsontext.parse(decode_text(token.split(".")[1]) or "")
    return claims if isinstance(claims, dict) else None


def forge(claims: dict[str, Any], signature: str) -> str:
    """A token that has not expired, and that no server accepts."""
    claims = {name: FAR_FUTURE if name == "exp" else value for name, value in claims.items()}
    parts = ('{"alg":"HS256","typ":"JWT"}', jsontext.dump(claims), signature)
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def is_forged(token: str) -> bool:
    signature = _WHOLE.fullmatch(token) and decode_text(token.rpartition(".")[2])
    return "tooltape-" in (signature or "")
