"""JSON Schemas of the files that people write, as lenient as the reader of those files."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from tooltape.config_files import Many, Settings
from tooltape.evals.cases.case import Case
from tooltape.faults.profile import Profile
from tooltape.faults.rule import Rule
from tooltape.project import ProjectSettings
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.files import create_file, write_file
from tooltape.sanitize.settings import Pattern, SanitizeSettings
from tooltape.session.settings import AgentSettings

MODELS: dict[str, tuple[str, type[BaseModel]]] = {
    "settings": ("tooltape settings", ProjectSettings),
    "case": ("tooltape case", Case),
    "faults": ("tooltape fault profile", Profile),
}
_TEXT = {"type": ["string", "number"]}
_BLANK = {"type": "null"}
_NUMBER_IN_QUOTES = {"type": "string", "pattern": r"^\s*[-+]?\.?\d[\d_.]*([eE][-+]?\d+)?\s*$"}
_WORDS_FOR_BOOLEANS = ("0", "1", "t", "f", "y", "n", "on", "off", "yes", "no", "true", "false")
_WRAP_LONE_ITEM = get_args(Many)[1].func


def _any_of(*choices: JsonSchemaValue) -> JsonSchemaValue:
    flat = [c for one in choices for c in (one["anyOf"] if list(one) == ["anyOf"] else [one])]
    return {"anyOf": [choice for i, choice in enumerate(flat) if choice not in flat[:i]]}


def _widen(field: JsonSchemaValue, *more: JsonSchemaValue) -> JsonSchemaValue:
    """Editors show the notes, so they stay outside."""
    notes = {key: field.pop(key) for key in ("description", "default") if key in field}
    return notes | _any_of(field, *more)


def _shorthands(model: type[Settings], fields: JsonSchemaValue) -> dict[str, list[JsonSchemaValue]]:
    """By key, the further spellings that a model's own validators take."""
    if model is AgentSettings:
        return {"isolate": [{"const": False}]}
    if model is SanitizeSettings:
        return {"personal": [{"type": "array"}]}
    if model is Case:
        rules = next(choice for choice in fields["faults"]["anyOf"] if "items" in choice)
        profile = {"type": "object", "required": ["rules"], "additionalProperties": False}
        whole = profile | {"properties": {"description": _TEXT, "rules": rules}}
        return {"faults": [rules["items"], whole]}
    return {}


class _Lenient(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def get_flattened_anyof(self, schemas: list[JsonSchemaValue]) -> JsonSchemaValue:
        return _any_of(*schemas)

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | _TEXT

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().int_schema(schema), _NUMBER_IN_QUOTES)

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().float_schema(schema), _NUMBER_IN_QUOTES)

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        words = ("".join(f"[{c}{c.upper()}]" for c in word) for word in _WORDS_FOR_BOOLEANS)
        return _any_of(
            super().bool_schema(schema),
            {"type": "string", "pattern": f"^({'|'.join(words)})$"},
            {"type": "integer", "minimum": 0, "maximum": 1},
        )

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        array = super().tuple_schema(schema)
        if "prefixItems" in array:
            array["items"] = array.pop("prefixItems")
        return array

    def tagged_union_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(*super().tagged_union_schema(schema)["oneOf"])

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        inner = super().function_before_schema(schema)
        is_many = schema["function"]["function"] is _WRAP_LONE_ITEM
        return _any_of(inner, inner["items"]) if is_many else inner

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        described, model = super().model_schema(schema), schema["cls"]
        described["title"] = described["title"].lstrip("_")
        if issubclass(model, Rule):
            described["required"] = sorted({"fault", *described.get("required", ())})
        fields, required = described["properties"], described.get("required", ())
        shorthands = _shorthands(model, fields)
        for key, field in fields.items():
            if key not in required:
                fields[key] = _widen(field, *shorthands.get(key, ()), _BLANK)
        if model is Pattern:
            return _any_of(described, {"type": "string"})
        return described if required else described | {"type": ["object", "null"]}


def schema_text(kind: str) -> str:
    title, model = MODELS[kind]
    schema = model.model_json_schema(schema_generator=_Lenient)
    # The draft that every editor's YAML support reads.
    document = {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": title}
    return json.dumps(document, indent=1) + "\n"


def write_schemas(folder: Path, kinds: Iterable[str] = MODELS) -> bool:
    """Whether any file was new or out of date."""
    has_changed = False
    for kind in kinds:
        path, content = folder / f"{kind}.schema.json", schema_text(kind).encode()
        if not path.is_file() or path.read_bytes() != content:
            has_changed, text = True, already_clean(content)
            if not create_file(path, text):
                write_file(path, text)
    return has_changed
