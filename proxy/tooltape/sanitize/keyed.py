from typing import Protocol, runtime_checkable

from tooltape.sanitize.key import Key


@runtime_checkable
class InventsWithKey(Protocol):
    """A kind whose stand-in must agree with others, as an id number's does with a birth date."""

    def invent_with_key(self, value: str, key: Key) -> str | None:
        """The first choice of stand-in. If there is none, or it is in use, `invent` draws one."""
