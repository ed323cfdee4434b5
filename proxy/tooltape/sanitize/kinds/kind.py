"""What the sanitizer needs to know of one kind of sensitive value."""

import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds.vocabulary import chinese_characters
from tooltape.sanitize.place import Place

Span = tuple[int, int]
HAN = r"\u3400-\u9fff"


class Kind:
    """A kind of sensitive value: how one is found, and how its stand-in is made."""

    name = "other"
    fields: re.Pattern[str] | None = None
    """Searched in snake-case field names."""
    shape: re.Pattern[str] | None = None
    """Finds candidates in free text, in linear time; `confirms` has the last word."""
    resembles_ids = False
    """If so, its shape is not looked for in id fields."""
    is_number = False
    """Whether its digits alone, without separators, are the same value."""
    collides = False
    """Whether there are so few values that a real one may well equal another's stand-in."""
    patience = 200
    """How many draws may hit a value in use before `widen` makes more room."""

    def claims(self, place: Place, value: str) -> bool:
        """Whether a value in one of its `fields` is of this kind, unlike `email: "none"`."""
        return True

    def confirms(self, candidate: str) -> bool:
        return True

    def find(self, text: str) -> Iterator[Span]:
        if self.shape:
            yield from (s for s in spans_of(self.shape, text) if self.confirms(text[s[0] : s[1]]))

    def units(self, value: str) -> Iterator[Span]:
        """The parts of a value that each get their own stand-in."""
        yield len(value) - len(value.lstrip()), len(value.rstrip())

    def components(self, value: str) -> list[str]:
        """Pieces of a unit whose stand-ins, joined, are its own."""
        return []

    def identity(self, value: str) -> str:
        """Equal for all spellings of one value, so that their stand-ins agree."""
        return value.lower()

    def invent(self, value: str, random: Random) -> str:
        """A stand-in of the same format: by default, other letters and digits."""
        return "".join(_same_class(character, random) for character in value)

    def widen(self, stand_in: str, steps: int, random: Random) -> str:
        """A format as small as one digit can run out of unused values; this makes room."""
        return stand_in + Kind().invent(stand_in[-1] * steps, random)

    def respell(self, stand_in: str, value: str) -> str:
        """Fit a stand-in to a value that differs in case from the one it was made for."""
        return stand_in

    def is_reserved(self, value: str) -> bool:
        """Whether a standard sets the value aside for examples, so that it is nobody's."""
        return False

    def could_be_stand_in(self, value: str) -> bool:
        """A file's own list of stand-ins is believed only this far."""
        return True

    def is_distinctive(self, value: str) -> bool:
        """Whether the same text elsewhere in the run is surely this value again."""
        return len(value) >= 6

    def recurs_alone(self, place: Place, value: str, stand_in: str) -> bool:
        """Whether that holds here too, with no other known value of this kind beside it."""
        return True


def spans_of(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """Of each match, or of its group `value`."""
    group = pattern.groupindex.get("value", 0)
    return (match.span(group) for match in pattern.finditer(text))


def _same_class(character: str, random: Random) -> str:
    if character.isdigit():
        return random.choice("123456789")
    if not character.isalpha():
        return character
    if "\u3400" <= character <= "\u9fff":
        return chinese_characters(1, random)
    letter = random.choice("abcdefghijklmnopqrstuvwxyz")
    return letter.upper() if character.isupper() else letter


def digits_of(value: str) -> str:
    """In ASCII, whatever their script."""
    digits = "".join(filter(str.isdecimal, value))
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def with_digits(layout: str, digits: str) -> str:
    """Put new digits into the separators of `layout`."""
    remaining = iter(digits)
    return "".join(next(remaining) if c.isdecimal() else c for c in layout)


def random_digits(count: int, random: Random) -> str:
    return "".join(random.choices("0123456789", k=count))
