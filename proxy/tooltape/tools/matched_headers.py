"""The headers under `match_headers`, as arguments."""

import hashlib
from collections.abc import Sequence

from tooltape.wire.message import Request


def matched_headers(request: Request, names: Sequence[str]) -> dict[str, str]:
    """A credential is gone by now, so its marks stand for it, spelled as a token's stand-in."""
    matched = {}
    for name in names:
        if (value := request.header(name.lower())) is not None:
            marks = sorted(m for place, m in request.caller if place.split()[0] == name.lower())
            digest = hashlib.sha256(" ".join(marks).encode()).hexdigest()
            matched[name] = f"tooltape-{digest[:20]}" if marks else value
    return matched
