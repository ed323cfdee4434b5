"""A masked phone or e-mail address shows the same parts of its stand-in: 138****5678, a***@x.io."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator

from tooltape.sanitize.derived.digests import Renewal
from tooltape.sanitize.kinds.kind import digits_of

_PHONE = re.compile(
    r"(?<![0-9A-Za-z*•+])(?<![*•Xx][ .-])\+?(?:\(?[0-9]{1,5}+[ ).-]{0,2}){0,3}"
    r"(?:\(?[*•Xx]{1,12}+[ ).-]{0,2}){1,5}+[0-9]{2,4}+(?![0-9A-Za-z*•])"
)
_EMAIL = re.compile(
    r"(?<![A-Za-z0-9_.+*•-])([A-Za-z0-9][A-Za-z0-9_.+-]{0,30}+)([*•]{1,40}+)([A-Za-z0-9]{0,20}+)"
    r"@([A-Za-z0-9*•-]{1,63}+(?:\.[A-Za-z0-9*•-]{1,63}+){1,6}+)"
)
_HIDDEN = re.compile(r"([*•]+)")
_POSITION = re.compile(r"[0-9*•Xx]")
_PHONE_LENGTHS = (7, 10, 11, 12, 13)  # unlike a masked card or social security number
_CANDIDATES = 32


def masks_in(text: str) -> Iterator[re.Match[str]]:
    if "*" in text or "•" in text or "XXX" in text or "xxx" in text:
        if "@" in text:
            yield from _EMAIL.finditer(text)
        for found in _PHONE.finditer(text):
            if len(_POSITION.findall(found[0])) in _PHONE_LENGTHS:
                yield found


def shows_little(word: str) -> bool:
    """Whether it is a masked address whose end must not be taken for an address of its own."""
    found = _EMAIL.fullmatch(word)
    return found is not None and (len(found[3]) <= 2 or found[4].startswith("example."))


def _part_like(mask: str, old: str, new: str) -> str | None:
    """None unless the mask is one of `old`."""
    head, *rest = _HIDDEN.split(mask.lower())
    if not rest:
        return new if head == old else None
    if not (old.startswith(head) and old.endswith(rest[-1])):
        return None
    tail = new[new.rfind(".") :] if "." in rest[-1] else new[len(new) - len(rest[-1]) :]
    return new[: len(head)] + rest[0] + tail


def _like(mask: str, old: str, new: str) -> str | None:
    if "@" in mask:
        sides = (text.rpartition("@")[::2] for text in (mask, old, new))
        local, domain = map(_part_like, *sides)
        return f"{local}@{domain}" if local and domain else None
    characters = list(mask)
    places = [found.start() for found in _POSITION.finditer(mask)]
    for place, was, becomes in zip(places[::-1], old[::-1], new[::-1], strict=False):
        if mask[place].isdigit():
            if mask[place] != was:
                return None
            characters[place] = becomes
    return "".join(characters)


class Masks:
    """Brings values and their masks together. A mask that fits several follows the nearest."""

    def __init__(self, renew: Callable[[str, Renewal], None]) -> None:
        self._renew = renew
        self._values = defaultdict[str, deque[tuple[str, str]]](lambda: deque(maxlen=_CANDIDATES))
        self._masks = defaultdict[str, deque[str]](lambda: deque(maxlen=_CANDIDATES))
        """Those that fit no value yet. Both are kept by what every mask shows."""

    def changed(self, old: str, new: str) -> None:
        is_email = "@" in old
        old, new = (old.lower(), new.lower()) if is_email else (digits_of(old), digits_of(new))
        clue = old[:1] if is_email else old[-2:]
        if (old, new) not in self._values[clue]:
            self._values[clue].appendleft((old, new))
            for mask in list(self._masks.get(clue, ())):
                if renewed := _like(mask, old, new):
                    self._masks[clue].remove(mask)
                    self._renew(mask, Renewal(renewed))

    def see(self, mask: str) -> None:
        clue = mask[0].lower() if "@" in mask else mask[-2:]
        fitting = (_like(mask, old, new) for old, new in self._values.get(clue, ()))
        if renewed := next(filter(None, fitting), None):
            self._renew(mask, Renewal(renewed))
        elif mask not in self._masks[clue]:
            self._masks[clue].append(mask)
