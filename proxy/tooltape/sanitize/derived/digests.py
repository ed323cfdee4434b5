"""Recognises the digests of content that changed, by computing them. No field's name is needed.

    "Body": "Call Ana Reyes"    "MD5OfBody": md5("Call Ana Reyes")
    "Body": "Call Mia Holt"     "MD5OfBody": md5("Call Mia Holt")

Either may come first, so both are remembered: each change, and each word that has a digest's shape.
Changes are only hashed once a word of that length has been seen, so most runs hash nothing.
"""

import base64
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from tooltape.wire.checksums import ALGORITHMS, hashed

_HEX = re.compile(r"(?<![0-9A-Za-z])[0-9a-fA-F]{32,128}+(?![0-9A-Za-z])")
_BASE64 = re.compile(r'(?<![0-9A-Za-z+/])(?:[0-9A-Za-z+/]{6,86}+==?|(?<=-)[0-9A-Za-z+/]{27}(?="))')
_DECIMAL = re.compile(r"[0-9]{5,10}")
_HALF = re.compile(r"[\w-]{22,43}", re.ASCII)
_MOST_WAITING_BYTES, _MOST_ENTRIES, _ENTRY_BYTES = 2**24, 200_000, 200


class Renewal(NamedTuple):
    """What takes the place of a digest, with the length of its content before and after."""

    text: str
    old_size: int = 0
    new_size: int = 0

    def replace(self, _: str) -> str:
        return self.text


def _half(name: str, content: bytes) -> bytes:
    digest = hashed(name, content)
    return digest[: len(digest) // 2]


_Family = tuple[str, int]
"""A word that must stand near the digest, if any, and its length in bytes."""
_ALGORITHMS: dict[_Family, tuple[Callable[[bytes], bytes], ...]] = {
    ("", 4): (ALGORITHMS["crc32"],),
    ("", 16): (ALGORITHMS["md5"],),
    ("", 20): (
        ALGORITHMS["sha1"],
        lambda content: hashed("sha1", b"blob %d\0%b" % (len(content), content)),  # git's
    ),
    **{("", bits // 8): (ALGORITHMS[f"sha{bits}"],) for bits in (256, 384, 512)},
    ("crc32c", 4): (ALGORITHMS["crc32c"],),
    ("crc64", 8): (ALGORITHMS["crc64nvme"],),
    # OpenID Connect binds an id token to an access token with half a digest.
    **{("at_hash", bits // 16): (partial(_half, f"sha{bits}"),) for bits in (256, 384, 512)},
}


def at_hashes(token: str) -> list[str]:
    """One for each algorithm that an id token may be signed with."""
    halves = (_half(f"sha{bits}", token.encode()) for bits in (256, 384, 512))
    return [base64.urlsafe_b64encode(half).decode().rstrip("=") for half in halves]


def digests_in(name: str, text: str) -> Iterator[re.Match[str]]:
    """The words that have a digest's shape, in the field of that name."""
    if name == "at_hash" and (whole := _HALF.fullmatch(text)):
        yield whole
        return
    if len(text) >= 32:
        yield from _HEX.finditer(text)
    if "=" in text or text.endswith('"'):
        yield from _BASE64.finditer(text)
    elif text.isdigit() and "crc" in name.lower() and (whole := _DECIMAL.fullmatch(text)):
        yield whole


def _read(word: str) -> bytes:
    if _DECIMAL.fullmatch(word):
        return (int(word) % 2**32).to_bytes(4)
    try:
        is_hex = _HEX.fullmatch(word)
        return bytes.fromhex(word) if is_hex else base64.urlsafe_b64decode(word + "==")
    except ValueError:
        return b""


def _spell(digest: bytes, like: str, family: _Family) -> str:
    if _DECIMAL.fullmatch(like):
        return str(int.from_bytes(digest))
    if _HEX.fullmatch(like):
        return digest.hex().upper() if like.isupper() else digest.hex()
    text = base64.b64encode(digest, b"-_" if family[0] == "at_hash" else None).decode()
    return text if like.endswith("=") else text.rstrip("=")


def trim(table: dict[Any, Any]) -> None:
    """Forget the older half of a full table, so that a run may go on for ever."""
    if len(table) > _MOST_ENTRIES:
        for key in list(table)[: _MOST_ENTRIES // 2]:
            del table[key]


class Digests:
    """Brings changes and digests together, and tells `renew` of each digest that must change."""

    def __init__(self, renew: Callable[[str, Renewal], None]) -> None:
        self._renew = renew
        self._waiting: dict[bytes, bytes] = {}
        """The latest changes, for the families that have not been seen yet."""
        self._waiting_bytes = 0
        self._families: set[_Family] = set()
        self._words: dict[tuple[_Family, bytes], set[str]] = {}
        self._changes: dict[tuple[_Family, bytes], tuple[bytes, int, int]] = {}

    def changed(self, old: bytes, new: bytes) -> None:
        if self._waiting.get(old) == new:
            return
        self._waiting[old] = new
        self._waiting_bytes += len(old) + len(new) + _ENTRY_BYTES
        for family in self._families:
            self._hash(family, old, new)
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            for size in (4, 16, 20, 32):
                self._start(("", size))
            self._waiting, self._waiting_bytes = {}, 0

    def stayed(self, content: bytes) -> None:
        if content in self._waiting:
            self.changed(content, content)

    def see(self, word: str, near: str) -> None:
        """`near` is its field's name, and the text just before it."""
        digest, near = _read(word), near.lower()
        hint = next((hint for hint in ("crc32c", "crc64", "at_hash") if hint in near), "")
        family = (hint, len(digest)) if (hint, len(digest)) in _ALGORITHMS else ("", len(digest))
        if family in _ALGORITHMS:
            self._start(family)
            self._words.setdefault((family, digest), set()).add(word)
            self._meet(family, digest)
            trim(self._words)

    def _start(self, family: _Family) -> None:
        if family not in self._families:
            self._families.add(family)
            for old, new in self._waiting.items():
                self._hash(family, old, new)

    def _hash(self, family: _Family, old: bytes, new: bytes) -> None:
        for algorithm in _ALGORITHMS[family]:
            if (digest := algorithm(old)) and (renewed := algorithm(new)):
                self._changes[family, digest] = renewed, len(old), len(new)
                self._meet(family, digest)
        trim(self._changes)

    def _meet(self, family: _Family, digest: bytes) -> None:
        if change := self._changes.get((family, digest)):
            for word in self._words.get((family, digest), ()):
                self._renew(word, Renewal(_spell(change[0], word, family), *change[1:]))
