import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds.kind import HAN, Kind, Span, random_digits, spans_of
from tooltape.sanitize.kinds.vocabulary import english_name

# Scripts with spaces only: in Chinese text nothing marks where an address starts.
_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0370-\u052f\u0900-\u0963\u1e00-\u1eff"
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css")
_TECHNICAL = re.compile(r"^git@|@[0-9]+\.[0-9]+\.[0-9]")  # a repository, a package's version
_RESERVED = re.compile(r"[@.](example\.(com|net|org)|example|test|invalid|localhost)$", re.I)
_AT = r" ?[\[({](?i:at|@)[\])}] ?|＠"
_DOT = r" ?[\[({](?i:dot|\.)[\])}] ?| (?i:dot|punto|ponto|punkt) "
_BARE_AT = r" (?i:at|arroba|@) "
_PART = r"[A-Za-z0-9_+-]{1,40}+"
_PROVIDERS = r"(?i:gmail|hotmail|yahoo|outlook|icloud|protonmail|gmx)"
_SPELLED_OUT = (
    rf"(?<![\w.+-])(?!(?i:me|us|is|it|account|address|e?mail|look|online) )"
    rf"{_PART}(?:(?:\.|{_DOT}){_PART}){{0,3}}"
    rf"(?:{_AT}|@(?={_PART}(?:{_DOT}))|{_BARE_AT}(?={_PART}(?:{_DOT})|{_PROVIDERS}\.))"
    rf"(?:{_PART}(?:\.|{_DOT})){{1,3}}[A-Za-z]{{2,6}}(?![A-Za-z0-9])"
)
_UNSPACED = (
    rf"[{HAN}가-힣]{{1,4}}@(?:[{HAN}가-힣A-Za-z0-9-]{{1,30}}\.){{1,3}}"
    r"(?:中国|公司|한국|(?:com|net|org|cn|jp|kr|tw)(?![A-Za-z]))"
)
_SIGNS = re.compile(f"(?P<at>{_AT}|{_BARE_AT})|{_DOT}")
_UNUSUAL = re.compile(f"{_SPELLED_OUT}|{_UNSPACED}")
_USUAL = re.compile(
    rf"(?<![{_LETTER}_.+-])[{_LETTER}_.+-]++(?:'[{_LETTER}_.+-]++)?"
    rf"@(?:[{_LETTER}-]{{1,63}}\.){{1,8}}(?:xn--[a-z0-9]{{2,20}}|[A-Za-z]{{2,24}}|рф|рус|укр|бг|ελ|भारत)"
)


def _plain(value: str) -> str:
    """`dana at mail dot test` as `dana@mail.test`."""
    return _SIGNS.sub(lambda sign: "@" if sign["at"] else ".", value)


class Email(Kind):
    name = "email"
    shape = re.compile(r"[@＠]|[ \[({](?:at|AT|arroba)[ \])}]")

    def find(self, text: str) -> Iterator[Span]:
        for pattern in (_USUAL, _UNUSUAL) if "@" in text else (_UNUSUAL,):
            yield from (s for s in spans_of(pattern, text) if self.confirms(text[s[0] : s[1]]))

    def identity(self, value: str) -> str:
        return _plain(value).lower()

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
