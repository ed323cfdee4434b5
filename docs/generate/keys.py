"""The keys of the files that people write, from their pydantic models."""

import json
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from docs.generate.markdown import blocks, code, table
from tooltape.evals.cases.case import Case
from tooltape.evals.grading.graders import GRADERS, Checks, Expect
from tooltape.faults.rule import Rule
from tooltape.project import ProjectSettings
from tooltape.replay.stubs import Stub

HEADS = ("key", "type", "default", "meaning")
Model = type[BaseModel]
_SCALARS = {str: "text", int: "integer", float: "number", bool: "boolean", Any: "any"}
# What has its keys in another place than under the key that holds it.
_ELSEWHERE = {
    "Stub": "[stub](settings.md#stubs)",
    "Rule": "[fault rule](faults.md)",
    "Expect": "[checks](#checks)",
    "Checks": "[checks](#checks)",
    "_CallPattern": "[call](#naming-calls)",
}


def _is_model(hint: Any) -> bool:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, BaseModel)


def _models_in(hint: Any) -> Iterator[Model]:
    if _is_model(hint):
        yield hint
    for argument in get_args(hint):
        yield from _models_in(argument)


def _in_words(hint: Any, section: str) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _in_words(arguments[0], section)
    if origin in (Union, UnionType):
        return " or ".join(
            dict.fromkeys(_in_words(a, section) for a in arguments if a is not NoneType)
        )
    if origin is Literal:
        return code(*arguments)
    if origin is tuple:
        return "pair"
    if origin in (list, dict):
        whole, item = "list" if origin is list else "map", _in_words(arguments[-1], section)
        return whole if item == "any" else f"{whole} of {item}"
    if _is_model(hint):
        name = "Rule" if issubclass(hint, Rule) else hint.__name__
        return _ELSEWHERE.get(name) or f"[keys](#{section.replace('.', '')})"
    return _SCALARS.get(hint, "text")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", [], {}) or isinstance(value, BaseModel):
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return code(value if isinstance(value, str) else json.dumps(value))


def rows(model: Model, leave_out: Iterable[str] = (), under: str = "") -> list[tuple[str, ...]]:
    return [
        (code(key), _in_words(f.annotation, under + key), _default(f), f.description or "")
        for key, f in model.model_fields.items()
        if key not in leave_out
    ]


def _sections(model: Model, under: str, told: set[Model]) -> Iterator[str]:
    """One for each key that has keys of its own, at any depth."""
    for key, field in model.model_fields.items():
        for inner in _models_in(field.annotation):
            if inner not in told and not issubclass(inner, Rule):
                yield blocks(f"### `{under}{key}`", table(HEADS, rows(inner, (), f"{under}{key}.")))
                yield from _sections(inner, f"{under}{key}.", told)


def keys_of_file(kind: str) -> str:
    model, told = {"settings": (ProjectSettings, set()), "case": (Case, {Stub, Expect})}[kind]
    return blocks(table(HEADS, rows(model)), *_sections(model, "", told))


def graders() -> str:
    """The keys under `expect`, by the grader that reads them."""
    owned = [(*row, code(name)) for name, (_, grader) in GRADERS.items() for row in rows(grader)]
    of_turns = [(*row, "") for row in rows(Expect, Checks.model_fields)]
    calls = set(_models_in(Checks.model_fields["must_call"].annotation))
    return blocks(table((*HEADS, "grader"), owned + of_turns), *_sections(Checks, "", calls))
