"""The key behind the hashes that choose stand-ins."""

import hashlib
import os
import secrets

from tooltape import storage


class Key:
    """The secret behind the hashes that choose stand-ins."""

    def __init__(self, secret: bytes) -> None:
        self._hasher = hashlib.blake2b(key=hashlib.sha256(secret).digest(), digest_size=12)
        self.fingerprint = self.hash("fingerprint", "")[:12]

    def hash(self, purpose: str, value: str) -> str:
        hasher = self._hasher.copy()
        hasher.update(f"{purpose}\0{value}".encode(errors="surrogatepass"))
        return hasher.hexdigest()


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
