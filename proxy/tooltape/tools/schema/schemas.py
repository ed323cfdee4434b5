"""Turns a spec's schemas, in any of its dialects, into self-contained JSON Schema 2020-12."""

import re
from typing import Any

from tooltape.tools.schema.document import Document
from tooltape.tools.schema.outline import as_dict, as_list, outline

_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
_HOLDS_ONE = ("items", "additionalProperties", "not", "contains", "propertyNames")
_HOLDS_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLDS_MAP = ("properties", "patternProperties")
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_PLAIN: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern"), str),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly", "deprecated"), bool),
    **dict.fromkeys(("enum", "examples"), list),
    **dict.fromkeys(("const", "default"), object),
    **dict.fromkeys(_NUMBERS, (int, float)),
    **dict.fromkeys(_SIZES, int),
}
_SPELLINGS = {
    "integer": r"[-+]?\d+",
    "number": r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
    "boolean": "[Tt]rue|[Ff]alse|0|1",
}


class Converter:
    """Turns a spec's schemas into JSON Schema, each once: one for requests, one for answers."""

    def __init__(self, document: Document, unsent: str) -> None:
        """A property with the flag `unsent` is never required in this direction."""
        self._document, self._unsent = document, unsent
        self._names: dict[str, str] = {}
        self._references: dict[str, str] = {}
        self._converted: dict[str, tuple[dict[str, Any], set[str]]] = {}

    def standalone(self, schema: Any) -> dict[str, Any]:
        """With all that it refers to under `$defs`."""
        needed: set[str] = set()
        converted = self._convert(self._document.follow(schema), needed)
        definitions: dict[str, Any] = {}
        while needed:
            name = needed.pop()
            if name not in self._converted:
                uses: set[str] = set()
                target = self._document.follow({"$ref": self._references[name]})
                self._converted[name] = self._convert(target, uses), uses
            definitions[name], uses = self._converted[name]
            needed |= uses - definitions.keys()
        return converted | ({"$defs": dict(sorted(definitions.items()))} if definitions else {})

    def _name(self, reference: str) -> str:
        if reference not in self._names:
            name = re.sub(r"[^\w.-]", "_", reference.rstrip("#").rpartition("/")[2], flags=re.ASCII)
            while name in self._references:
                name += "_"
            self._names[reference], self._references[name] = name, reference
        return self._names[reference]

    def _convert(self, given: Any, uses: set[str]) -> dict[str, Any]:
        schema = as_dict(given)
        result = {k: v for k, v in schema.items() if k in _PLAIN and isinstance(v, _PLAIN[k])}
        if isinstance(reference := schema.get("$ref"), str) and self._document.target(reference):
            uses.add(self._name(reference))
            result["$ref"] = f"#/$defs/{self._name(reference)}"
        kinds = [k for k in as_list(schema.get("type")) or [schema.get("type")] if k in _TYPES]
        if kinds:
            result["type"] = kinds if len(kinds) > 1 else kinds[0]
        for key in _HOLDS_ONE:
            if isinstance(part := schema.get(key), dict | bool):
                result[key] = part if isinstance(part, bool) else self._convert(part, uses)
        for key in _HOLDS_LIST:
            if parts := [self._convert(part, uses) for part in as_list(schema.get(key))]:
                # Choices that only a discriminator tells apart would fail `oneOf`.
                result["anyOf" if key == "oneOf" and "anyOf" not in schema else key] = parts
        for key in _HOLDS_MAP:
            if members := as_dict(schema.get(key)):
                result[key] = {name: self._convert(part, uses) for name, part in members.items()}
        properties = as_dict(schema.get("properties"))
        if required := [
            name
            for name in dict.fromkeys(map(str, as_list(schema.get("required"))))
            if not self._document.follow(properties.get(name)).get(self._unsent)
        ]:
            result["required"] = required
        if "example" in schema:
            result.setdefault("examples", [schema["example"]])
        _mend_constraints(result)
        return _or_null(result) if schema.get("nullable") or schema.get("x-nullable") else result


def _mend_constraints(schema: dict[str, Any]) -> None:
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    try:
        re.compile(schema.get("pattern", ""))
    except re.error:  # JavaScript's dialect, as in \p{L}
        del schema["pattern"]


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    if isinstance(schema.get("type"), str) and not schema.keys() & {"$ref", "enum", *_HOLDS_LIST}:
        return schema | {"type": list(dict.fromkeys([schema["type"], "null"]))}
    return {"anyOf": [schema, {"type": "null"}]}


def as_text(schema: Any, root: Any, *, is_item: bool = False) -> dict[str, Any]:
    """The schema of a value as a path, a query or a form spells it."""
    level = outline(schema, root)
    kinds = (level.types or {"string"}) - {"null"}
    text: dict[str, Any] = {"type": "string"}
    if "array" in kinds and not is_item:
        # A name that stands once gives text, which may be a list with commas.
        text = {"type": ["string", "array"], "items": as_text(level.items, root, is_item=True)}
    elif "enum" in level.keywords and "boolean" not in kinds:
        text["enum"] = [str(value) for value in level.keywords["enum"] if value is not None]
    elif kinds and kinds <= _SPELLINGS.keys():
        text["pattern"] = f"^({'|'.join(_SPELLINGS[kind] for kind in sorted(kinds))})$"
    elif kinds == {"string"}:
        text |= {k: v for k, v in level.keywords.items() if k in ("pattern", "format", *_SIZES)}
    return text | {k: v for k, v in level.keywords.items() if k == "description"}
