"""Readings of a header that is not UTF-8. Nothing in HTTP says which charset it is in."""

import re

from tooltape.wire.message import header_bytes

CHARSETS = ("gb18030", "cp1252", "big5", "shift_jis", "euc_jp", "euc_kr", "cp1250", "cp1251")

_WESTERN = re.compile(rb"(?:[\x00-\x7f]|[\x8a\x8e\x92\x9a\x9e\xc0-\xff]{1,2}+(?![\x80-\xff]))*+")
_IN_A_WORD = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][a-z]")
_CHINESE = re.compile(r"[\x00-\x7f\xb7\u3000-\u3011\u3400-\u9fff\uff01-\uff1f]*")


def likely_charset(value: str) -> str | None:
    """Western for a few accents within words, Chinese if it reads as that, or else None."""
    raw = header_bytes(value)
    if _WESTERN.fullmatch(raw) and _IN_A_WORD.search(raw):
        return "cp1252"
    return "gb18030" if _CHINESE.fullmatch(raw.decode("gb18030", "replace")) else None
