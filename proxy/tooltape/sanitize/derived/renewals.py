"""What the digests and masks of one run become, in one direction: sanitized or restored."""

from collections.abc import Callable, Iterator

from tooltape.sanitize.derived.digests import Digests, Renewal, digests_in, trim
from tooltape.sanitize.derived.masks import Masks, masks_in, shows_little
from tooltape.sanitize.kinds.kind import digits_of

DERIVED = "derived"
"""The kind of a pair that is no value of its own."""
_NEAR = 10


class Renewals:
    """Is told of all that changes, and knows what must change with it."""

    def __init__(
        self,
        stored: Callable[[str], Renewal | None] = lambda _: None,
        admit: Callable[[str, Renewal], bool] = lambda *_: True,
    ) -> None:
        """`stored` knows those of a cassette. `admit` hears of each new one, and may refuse it."""
        self.by_word: dict[str, Renewal] = {}
        self.count = 0
        """Grows with each new one, so that a reader can tell when to read again."""
        self.opposite: Renewals | None = None
        """In replay, it undoes each change."""
        self.notice: Callable[[str], None] = lambda _: None
        """Is told of each word that may be a digest or a mask."""
        self._stored, self._admit = stored, admit
        self._digests, self._masks = Digests(self._renew), Masks(self._renew)

    def changed(self, old: str | bytes, new: str | bytes) -> None:
        before, after = _bytes(old), _bytes(new)
        self._digests.changed(before, after)
        if self.opposite:
            self.opposite._digests.changed(after, before)

    def stayed(self, content: str | bytes) -> None:
        """Content that changed before, and now has not: its digest stays too."""
        self._digests.stayed(_bytes(content))

    def contact_changed(self, old: str, new: str) -> None:
        """An e-mail address or a phone, which is put in a normal form before it is hashed."""
        if "@" in old:
            self.changed(old.lower(), new.lower())
        else:
            for sign in ("", "+"):
                self.changed(sign + digits_of(old), sign + digits_of(new))
        self.changed(old, new)
        self._masks.changed(old, new)
        if self.opposite:
            self.opposite._masks.changed(new, old)

    def find(self, name: str, text: str) -> Iterator[tuple[int, int, Renewal]]:
        """In a text that stands in the field of that name."""
        for found in digests_in(name, text):
            start, end = found.span()
            near = f"{name} {text[max(start - _NEAR, 0) : start]}"
            self.notice(found[0])
            if renewal := self._of_digest(found[0], near):
                # What the first pass made may have changed again in the second.
                later = self._of_digest(renewal.text, near) or renewal
                yield start, end, Renewal(later.text, renewal.old_size, later.new_size)
        for found in masks_in(text):
            self.notice(mask := found[0])
            if not (self.by_word.get(mask) or self._stored(mask)):
                self._masks.see(mask)
            if renewal := self.by_word.get(mask) or self._stored(mask):
                yield *found.span(), renewal
            elif shows_little(mask):
                yield *found.span(), Renewal(mask)

    def _of_digest(self, word: str, near: str) -> Renewal | None:
        self._digests.see(word, near)
        return self.by_word.get(word) or self._stored(word)

    def _renew(self, word: str, renewal: Renewal) -> None:
        if self.by_word.get(word) != renewal and self._admit(word, renewal):
            self.by_word[word] = renewal
            self.count += 1
            trim(self.by_word)


def _bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="replace")
