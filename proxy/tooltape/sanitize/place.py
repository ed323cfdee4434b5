"""Where in a message a value stands."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from msgspec import Struct

from tooltape.sanitize.field_words import field_of
from tooltape.wire.fields import snake

# Each value is weighed against its field's name and siblings, so these must be bounded.
LONGEST_NAME = 128
MOST_SIBLINGS = 500

_WRAPPERS = frozenset(
    {"", "data", "item", "items", "result", "results", "records", "rows", "list", "value", "values"}
    | {"edges", "node", "nodes", "attributes", "properties", "fields", "body", "input", "info"}
)

Uses = Sequence[tuple[tuple[str, ...], tuple[str, ...]]]
"""Further paths at which a value stands, each with its siblings."""
Aliases = Mapping[str, Uses]
NO_ALIASES: Aliases = MappingProxyType({})


class Place(Struct, frozen=True):
    """The field in which a value stands, and the fields around it."""

    name: str = ""
    """The name of its field, header or parameter. A list's items have the list's."""
    parent: "Place | None" = None
    siblings: Collection[str] = ()
    """The names of the fields beside it."""
    in_url: bool = False
    rule: str | None = None
    """What the user's settings say of it or of a field around it: keep, secret or a kind."""
    columns: tuple[str, ...] = ()
    """If its lists are the rows of a table, their headings."""
    aliases: Aliases = NO_ALIASES
    """What the fields within it stand for, where a GraphQL client has named them."""

    @property
    def field(self) -> str:
        """In snake case and English. A `value` has the field around it."""
        field = field_of(self.name)
        return self.parent.field if field == "value" and self.parent else field

    @property
    def owner(self) -> str:
        """What the field belongs to: `customers` in `{"customers": {"data": [{"name": ...`."""
        place = self.parent
        while place and place.field in _WRAPPERS:
            place = place.parent
        return place.field if place else ""


NOWHERE = Place()
"""The place of free text."""


def body_of(path: str) -> Place:
    """The place of a body, which belongs to the last thing that its URL's path names."""
    for step in reversed(path.split("/")):
        if not step.isdigit() and snake(step).replace("_", "").isalpha() and step != "search":
            return Place(parent=Place(step[-LONGEST_NAME:]))
    return NOWHERE
