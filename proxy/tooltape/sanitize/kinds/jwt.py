"""JSON Web Tokens, whose replacements must still parse: clients read their claims."""

import base64
import re
from typing import Any

from tooltape.sanitize.formats.encoded import decode_text
from tooltape.wire import jsontext

SHAPE = r"eyJ[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{4,}+\.[A-Za-z0-9_-]*+"
PATTERN = re.compile(SHAPE)
_KEPT = ("alg", "typ", "kid", "x5t")
_MARK = "tooltape"
"""In the header of a stand-in whose signature is a real one, and so cannot say what it is."""
FAR_FUTURE = 4102444800
"""2100-01-01 as Unix time: when a token expires whose lifetime is unknown."""


def claims_of(token: str) -> dict[str, Any] | None:
    claims = PATTERN.fullmatch(token) and jsontext.parse(decode_text(token.split(".")[1]) or "")
    return claims if isinstance(claims, dict) else None


def forge(claims: dict[str, Any], signature: str) -> str:
    """A token that no server accepts."""
    return ".".join(
        map(_encoded, ('{"alg":"HS256","typ":"JWT"}', jsontext.dump(claims), signature))
    )


def with_claims(token: str, claims: dict[str, Any]) -> str:
    header, _, signature = token.split(".")
    content = f"{header}.{_encoded(jsontext.dump(claims))}"
    return (_MARK in header_of(token) and _signed(content)) or f"{content}.{signature}"


def header_of(token: str) -> dict[str, Any]:
    header = jsontext.parse(decode_text(token.partition(".")[0]) or "")
    return header if isinstance(header, dict) else {}


def signed_like(original: str, forged: str) -> str | None:
    """A forged token under the original's algorithm and key id: see `derived.signing`."""
    _, claims, mark = forged.split(".")
    header = {name: value for name, value in header_of(original).items() if name in _KEPT}
    return _signed(f"{_encoded(jsontext.dump(header | {_MARK: decode_text(mark)}))}.{claims}")


def _signed(content: str) -> str | None:
    if (algorithm := str(header_of(content).get("alg"))).startswith("HS"):
        return None
    from tooltape.sanitize.derived.signing import sign  # slow to import

    signature = sign(algorithm, content.encode())
    return f"{content}.{_encoded(signature)}" if signature else None


def _encoded(part: str | bytes) -> str:
    raw = part.encode() if isinstance(part, str) else part
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def is_forged(token: str) -> bool:
    if not PATTERN.fullmatch(token):
        return False
    return "tooltape-" in (decode_text(token.rpartition(".")[2]) or "") or _MARK in header_of(token)
