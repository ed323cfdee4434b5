"""What a JSON Schema says of one level of a value, with `$ref`, `allOf` and `anyOf` worked out."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any
from urllib.parse import unquote


def as_dict(value: Any) -> dict[str, Any]:
    """Published schemas are often sloppy; a part of the wrong type says nothing."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def at_pointer(document: Any, pointer: str) -> Any:
    if pointer and not pointer.startswith("/"):
        return None
    for escaped in pointer.split("/")[1:]:
        step = unquote(escaped).replace("~1", "/").replace("~0", "~")
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        document = as_dict(document).get(step)
    return document


@dataclass(frozen=True)
class Outline:
    """What a schema says of one level of a value."""

    types: frozenset[str] | None = None
    """None allows any."""
    properties: dict[str, Any] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    items: Any = None
    others: Any = None
    """The schema of the fields beyond `properties`, where it says that there are such."""
    keywords: dict[str, Any] = field(default_factory=dict)
    """All keywords that apply for sure, such as `enum`."""

    def allows(self, kind: str) -> bool:
        return self.types is None or kind in self.types


def outline(schema: Any, root: Any, entered: frozenset[str] = frozenset()) -> Outline:
    """`root` is the schema in which references are looked up."""
    schema = as_dict(schema)
    named = schema.get("type")
    kinds = [kind for kind in as_list(named) or [named] if isinstance(kind, str)]
    others = {} if schema.get("patternProperties") else schema.get("additionalProperties")
    parts = [
        Outline(
            types=frozenset(kinds) or None,
            properties=as_dict(schema.get("properties")),
            required=frozenset(map(str, as_list(schema.get("required")))),
            items=None if "prefixItems" in schema else schema.get("items"),
            others=None if others is False else others,
            keywords=schema,
        ),
        *(outline(part, root, entered) for part in as_list(schema.get("allOf"))),
    ]
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference.startswith("#") and reference not in entered:
        parts.append(outline(at_pointer(root, reference[1:]), root, entered | {reference}))
    for keyword in ("anyOf", "oneOf"):
        choices = [outline(choice, root, entered) for choice in as_list(schema.get(keyword))]
        if choices := [choice for choice in choices if choice.types != frozenset({"null"})]:
            parts.append(reduce(_either, choices))
    return reduce(_both, parts)


def _join(keyword: str, first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    return {keyword: [first, second]}


def _join_properties(keyword: str, first: Outline, second: Outline) -> dict[str, Any]:
    return {
        name: _join(keyword, first.properties.get(name), second.properties.get(name))
        for name in first.properties | second.properties
    }


def _both(first: Outline, second: Outline) -> Outline:
    return Outline(
        types=(first.types and second.types and first.types & second.types)
        or first.types
        or second.types,
        properties=_join_properties("allOf", first, second),
        required=first.required | second.required,
        items=_join("allOf", first.items, second.items),
        others=_join("allOf", first.others, second.others),
        keywords=second.keywords | first.keywords,
    )


def _either(first: Outline, second: Outline) -> Outline:
    objects = [choice for choice in (first, second) if choice.allows("object")] or [first]
    is_free_form = any(not choice.properties and not choice.required for choice in objects)
    others = _join("anyOf", first.others, second.others)
    return Outline(
        types=first.types and second.types and first.types | second.types,
        properties=_join_properties("anyOf", first, second),
        required=frozenset.intersection(*(choice.required for choice in objects)),
        items=_join("anyOf", first.items, second.items),
        others={} if others is None and is_free_form and len(objects) > 1 else others,
    )
