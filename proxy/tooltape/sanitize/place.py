"""Where in a message a value stands."""

from typing import Any

from msgspec import Struct

from tooltape.wire.fields import snake


class Place(Struct, frozen=True, gc=False):
    name: str = ""
    """The name of its field, header or parameter. A list's items have the list's."""
    parent: "Place | None" = None
    siblings: dict[str, Any] | None = None
    """The object that holds the field."""
    in_url: bool = False
    rule: str | None = None
    """What the user's settings say of it or of a field around it: keep, secret or a kind."""

    @property
    def field(self) -> str:
        return snake(self.name)

    @property
    def parent_field(self) -> str:
        return self.parent.field if self.parent else ""


NOWHERE = Place()
"""The place of free text."""
