from typing import Protocol, TypeGuard

from tooltape.sanitize.key import Key


class InventsWithKey(Protocol):
    """A kind whose stand-in must agree with others, as an id number's does with a birth date."""

    def invent_with_key(self, value: str, key: Key) -> str | None:
        """The first choice of stand-in. If there is none, or it is in use, `invent` draws one."""


def invents_with_key(kind: object) -> TypeGuard[InventsWithKey]:
    """`isinstance` with a protocol is slow."""
    return hasattr(kind, "invent_with_key")
