"""Pairs a test's personal values with the stand-ins of a cassette whose key is not at hand.

    recorded    GET /users?email=mia@example.net      a stand-in, chosen under the other key
    sent        GET /users?email=ana@corp.io          no hash can say that it is the same person

The two differ only there, so from now on that address is that stand-in, and no other is.
"""

from collections.abc import Iterable, Sequence

from tooltape.sanitize.restorer import Restorer
from tooltape.wire.message import Request


class _Masks(dict[str, str]):
    """Replacements that blank each value, and note the order in which they were asked for."""

    def __init__(self, values: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(values, ""))
        self.found: list[str] = []

    def __getitem__(self, value: str) -> str:
        self.found.append(value)
        return "0" if value.isdecimal() else "x"


def _shapes(request: Request, values: Iterable[str]) -> list[tuple[object, list[str]]]:
    """The whole request, then its URL alone: each without the values, and the values in order."""
    masks = _Masks(values)
    masker = Restorer(masks)
    address = request.method, request.origin, masker.target(request.target)
    in_url = list(masks.found)
    body = masker.message(request.with_headers(_content_type(request))).body
    return [((address, body), masks.found), (address, in_url)]


def _content_type(request: Request) -> tuple[tuple[str, str], ...]:
    return (("Content-Type", request.header("content-type") or ""),)


class Pairing:
    """Which of a cassette's stand-ins each of this key's stand-ins is taken for."""

    def __init__(self, recorded: Sequence[Request], stand_ins: set[str]) -> None:
        self.theirs: dict[str, str] = {}
        """By this key's stand-in."""
        self._stand_ins = stand_ins
        self._recorded = [_shapes(request, stand_ins) for request in recorded]

    def as_recorded(self, clean: Request, ours: Iterable[str]) -> Request:
        for level, (shape, sent) in enumerate(_shapes(clean, {*ours, *self._stand_ins})):
            alike = (shapes[level][1] for shapes in self._recorded if shapes[level][0] == shape)
            if any(self._pair(sent, recorded) for recorded in alike):
                break
        return Restorer(self.theirs).request(clean) if self.theirs else clean

    def _pair(self, sent: list[str], recorded: list[str]) -> bool:
        if len(sent) != len(recorded):
            return False
        pairs = dict(self.theirs)
        for ours, theirs in zip(sent, recorded, strict=True):
            is_handed_back = ours in self._stand_ins
            if pairs.setdefault(ours, ours if is_handed_back else theirs) != theirs:
                return False
        if len(set(pairs.values())) < len(pairs):
            return False
        self.theirs = pairs
        return True
