"""The key behind the hashes that choose stand-ins."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from functools import cache

from tooltape import storage
from tooltape.text import say

_FEWEST_CHARACTERS, _FEWEST_DISTINCT = 10, 5


class Key:
    """The secret behind the hashes that choose stand-ins."""

    def __init__(self, secret: bytes) -> None:
        self._hasher = hashlib.blake2b(key=hashlib.sha256(secret).digest(), digest_size=12)
        self.fingerprint = self.hash("fingerprint", "")[:12]

    def hash(self, purpose: str, value: str) -> str:
        hasher = self._hasher.copy()
        hasher.update(f"{purpose}\0{value}".encode(errors="surrogatepass"))
        return hasher.hexdigest()

    def hashes(self, purpose: str, values: Iterable[str]) -> Iterator[str]:
        """The same for many, in about half the time."""
        start = self._hasher.copy()
        start.update(f"{purpose}\0".encode())
        for value in values:
            hasher = start.copy()
            hasher.update(value.encode("utf-8", "surrogatepass"))
            yield hasher.hexdigest()


def key_text() -> str:
    """TOOLTAPE_KEY, or else the user's key file, which is made on first use."""
    if given := os.environ.get("TOOLTAPE_KEY", "").strip():
        return given
    path = storage.home() / "key"
    if not path.exists():
        storage.create_once(path, secrets.token_hex(32).encode() + b"\n")
    return os.fsdecode(path.read_bytes().strip())


def load_key() -> Key:
    return Key(os.fsencode(key_text()))


def warn_if_weak() -> None:
    """For whatever stores keyed hashes, or searches by them."""
    text = key_text()
    if len(text) < _FEWEST_CHARACTERS or len(set(text)) < _FEWEST_DISTINCT or text.isdigit():
        warn_once(
            f"{_source()} is weak: whoever guesses it can test names and numbers against "
            "the cassettes; make a key with 'openssl rand -hex 32'"
        )


@cache
def warn_once(warning: str) -> None:
    say([f"warning: {warning}"])


def other_key(theirs: str | Iterable[str], key: Key) -> str:
    """Names keys by their fingerprints, which give nothing away."""
    names = theirs if isinstance(theirs, str) else ", ".join(sorted(theirs))
    return (
        f"recorded under another key ({names}) than {_source()} ({key.fingerprint}); "
        "set TOOLTAPE_KEY to the recorder's key"
    )


def _source() -> str:
    return "TOOLTAPE_KEY" if os.environ.get("TOOLTAPE_KEY", "").strip() else "your key file"
