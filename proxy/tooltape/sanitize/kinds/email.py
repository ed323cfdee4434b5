import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds.kind import Kind, Span, random_digits
from tooltape.sanitize.kinds.vocabulary import english_name

# Latin letters only: in Chinese text no space marks where an address starts.
_LETTER = r"A-Za-z0-9\u00c0-\u024f"
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css")
_TECHNICAL = re.compile(r"^git@|@[0-9]+\.[0-9]+\.[0-9]")  # a repository, a package's version
_RESERVED = re.compile(r"[@.](example\.(com|net|org)|example|test|invalid|localhost)$", re.I)


class Email(Kind):
    name = "email"
    shape = re.compile(
        rf"(?<![{_LETTER}_.+-])[{_LETTER}_.+-]++(?:'[{_LETTER}_.+-]++)?"
        rf"@(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}"
    )

    def find(self, text: str) -> Iterator[Span]:
        return super().find(text) if "@" in text else iter(())

    def confirms(self, candidate: str) -> bool:
        is_file = candidate.lower().endswith(_FILE_ENDINGS)  # logo@2x.png
        return not (is_file or _TECHNICAL.search(candidate))

    def invent(self, value: str, random: Random) -> str:
        domain = random.choice(("example.com", "example.net", "example.org"))
        return f"{english_name(random).lower()}{random_digits(4, random)}@{domain}"

    def is_reserved(self, value: str) -> bool:
        return bool(_RESERVED.search(value))

    def could_be_stand_in(self, value: str) -> bool:
        return self.is_reserved(value)
