from collections.abc import Collection
from typing import Any, Protocol

from tooltape.sanitize.place import Place, Uses
from tooltape.wire.message import Message


class Editor(Protocol):
    """What a format needs of the walker."""

    def enter(
        self, parent: Place, name: str, siblings: Collection[str] = (), in_url: bool = False
    ) -> Place: ...

    def most_telling(self, own: Place, uses: Uses, value: Any) -> Place: ...

    def body(self, message: Message, place: Place, binary: str) -> Message: ...

    def key(self, name: str) -> str: ...

    def segment(self, raw: str) -> str: ...

    def value(self, place: Place, text: str) -> str: ...

    def prose(self, place: Place, text: str) -> str: ...

    def document(self, place: Place, value: Any) -> Any: ...
