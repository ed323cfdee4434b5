"""Finds what only exists in cassettes, so that it is never sent to a real API."""

from collections.abc import Iterator
from urllib.parse import unquote

from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.pairs import WORD, Pairs, is_whole
from tooltape.wire import urls
from tooltape.wire.content import content_of
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.jsontext import leaves
from tooltape.wire.message import Request


class UnrealValues:
    """The stand-ins of some cassettes, and the placeholder of a credential."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs
        every = pairs.by_hash.values()
        kinds = (KINDS[name] for name in {pair.kind for pair in every} if name in KINDS)
        self._numbers = [kind for kind in kinds if kind.is_number]
        self._by_word: dict[str, list[tuple[int, str]]] = {}
        """Those to look for within a text, by their first word, with its offset."""
        for pair in every:
            if pair.lead and (word := WORD.search(text := pair.stand_in.lower())):
                self._by_word.setdefault(word[0], []).append((word.start(), text))

    def in_text(self, text: str) -> bool:
        if PLACEHOLDER in text or self._pairs.has_stand_in(text):
            return True
        is_number = not any(map(str.isalpha, text))
        if is_number and any(self._pairs.has_stand_in(text, kind) for kind in self._numbers):
            return True
        text = text.lower()
        for word in WORD.finditer(text):
            for offset, stand_in in self._by_word.get(word[0], ()):
                start = word.start() - offset
                if is_whole(text, start, start + len(stand_in)) and text.startswith(
                    stand_in, start
                ):
                    return True
        return False

    def in_request(self, request: Request) -> bool:
        return any(map(self.in_text, _texts(request)))


def _texts(request: Request) -> Iterator[str]:
    yield from map(unquote, request.path.split("/"))
    yield from (value for name, value in request.headers if name.lower() != "content-length")
    for path, value in leaves([urls.parse_form(request.query), content_of(request)]):
        yield from (step for step in path[-1:] if isinstance(step, str))
        if type(value) in (str, int):
            yield str(value)
