"""The charset that a message names. Python's codecs do more than a sender may ask of them."""

import codecs

UTF_7 = "utf-7"
_NO_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")
"""They take quadratic time, or give text that cannot be stored."""


def named(label: str) -> str | None:
    """Python's name for it, if it is a charset."""
    try:
        "".encode(label)  # refuses codecs such as base64
    except (LookupError, UnicodeError):
        return None
    name = codecs.lookup(label).name
    return None if name in _NO_CHARSETS else name


def decode(data: bytes, charset: str, errors: str = "strict") -> str:
    """UTF-7 alone can spell half a surrogate pair, which JSON cannot hold."""
    text = data.decode(charset, errors)
    if charset == UTF_7:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
