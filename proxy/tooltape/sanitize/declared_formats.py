"""The fields that a project's OpenAPI specs mark as sensitive.

A value is matched to a schema by the fields beside it, and not by its request. So a record is read
alike in a request, in an answer, inside a model's prompt, and by `scan`.

    Contact {kind, value: format phone}     {"kind": "home", "value": "5550 1234"}    a phone
    Metric {unit, value}                    {"unit": "ms", "value": "55501234"}       stays
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tooltape.sanitize.place import MOST_SIBLINGS, NOWHERE, Place
from tooltape.sanitize.rules import SECRET
from tooltape.tools.routes import Route, RouteTable

if TYPE_CHECKING:
    from tooltape.tools.schema.marks import Fields


class Marks(NamedTuple):
    """All that the specs declare."""

    schemas: dict[str, list["Fields"]]
    """By each name that is marked somewhere, all the schemas that have it."""
    headers: dict[str, str]
    """By name in lower case."""
    query_keys: frozenset[str]
    routes: RouteTable[None] | None
    """Those with a marked parameter in their path."""

    def mark_of(self, place: Place) -> str | None:
        name = place.name
        if place.parent is NOWHERE and not place.siblings and name.lower() in self.headers:
            return self.headers[name.lower()]
        if place.in_url and name in self.query_keys:
            return SECRET
        if not (schemas := self.schemas.get(name)):
            return None
        beside = set(islice(place.siblings, MOST_SIBLINGS)) or {name}
        best = max(schemas, key=lambda fields: (len(beside & fields.keys()), bool(fields[name])))
        shared = len(beside & best.keys())
        # Most of the record must be the schema's, or all of a schema that is a part of it.
        return best[name] if 2 * shared > len(beside) or shared == len(best) > 1 else None


@dataclass
class DeclaredFormats:
    """Reads the specs when a sanitizer first asks, which most commands never do."""

    specs: Sequence[Path] = ()

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine has the files under other paths."""
        return {"marks": self.marks}

    @cached_property
    def marks(self) -> Marks | None:
        if not self.specs:  # as in most projects, which then need not import their readers
            return None
        from tooltape.tools.schema.marks import api_keys, mark_of, marked_fields
        from tooltape.tools.schema.spec import load_spec

        specs = [load_spec(path) for path in self.specs]
        every = [fields for spec in specs for fields in marked_fields(spec)]
        keys = [key for spec in specs for key in api_keys(spec)]
        marked = {name for fields in every for name, mark in fields.items() if mark}
        if not marked and not keys:
            return None
        schemas = defaultdict(list)
        for fields in {tuple(fields.items()): fields for fields in every}.values():
            for name in marked & fields.keys():
                schemas[name].append(fields)
        operations = [operation for spec in specs for operation in spec.operations]
        headers = {
            name.lower(): mark
            for operation in operations
            for name, parameter in operation.parameters.get("header", {}).items()
            if (mark := mark_of(operation.document, parameter))
        }
        routes: list[Route] = [
            route
            for operation in operations
            if any(
                mark_of(operation.document, each)
                for each in operation.parameters.get("path", {}).values()
            )
            for route in operation.routes.values()
        ]
        # Unmarked routes must be there too, or `/users/me` would be taken for `/users/{phone}`.
        fixed = [r for each in operations for r in each.routes.values() if not r.parameters]
        return Marks(
            dict(schemas),
            headers | {name.lower(): SECRET for place, name in keys if place == "header"},
            frozenset(name for place, name in keys if place == "query"),
            RouteTable((route, None) for route in routes + fixed) if routes else None,
        )
