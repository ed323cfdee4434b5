"""Reads the YAML and JSON files that people write, with errors that point at a line."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from tooltape.errors import TooltapeError, bad_file
from tooltape.wire.jsontext import Number
from tooltape.wire.yaml_limits import Limited, YamlLimitError

_NO_BREAK = "\xa0"  # comes along, unseen, with text copied from a web page or a chat
_RETYPE = "this line holds a no-break space; retype its spaces"

T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
"""A list whose brackets may be left out when it holds one item."""


def check_regex(regex: str) -> str:
    try:
        re.compile(regex)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from error
    return regex


Regex = Annotated[str, AfterValidator(check_regex)]


def _takes_any(annotation: Any) -> bool:
    return annotation is Any or any(map(_takes_any, get_args(annotation)))


def _plain(value: Any) -> Any:
    """Free data holds ordinary floats. Only a field of text has a use for their spelling."""
    if type(value) is dict:
        return {_plain(key): _plain(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_plain, value))
    return float(value) if isinstance(value, _TypedFloat) else value


class _TypedFloat(Number):
    """A decimal in a handwritten file. Where text is wanted, `4.50` is "4.50" and not "4.5"."""


class Settings(BaseModel):
    """A part of a handwritten file. Unknown keys are errors; a key left blank is left out."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )
    keys_that_take_null: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                raise PydanticCustomError(
                    "unknown_key",
                    "unknown key '{key}'; {remedy}",
                    {"key": key, "remedy": suggest(str(key), known)},
                )
        fields = dict(zip(known, cls.model_fields.values(), strict=True))
        return {
            key: _plain(value) if _takes_any(fields[key].annotation) else value
            for key, value in given.items()
            if value is not None or key in cls.keys_that_take_null
        }


def leave_out_descriptions() -> None:
    """Of the models defined from now on. pydantic parses their source for these, which is slow."""
    Settings.model_config["use_attribute_docstrings"] = False


def leave_out_plugins() -> None:
    """pydantic would search every installed package for them, and import such as Logfire's.

    Its variable for this would reach the agent too.
    """
    with suppress(ImportError):  # the module is private, so a later pydantic may lack it
        vars(import_module("pydantic.plugin._loader"))["_plugins"] = {}


def suggest(wrong: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(wrong, known, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(known)}"


class Loader(Limited, yaml.SafeLoader):
    """A YAML loader that types only JSON's spellings: `no`, `0123`, `12:30` and dates stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _tag, _spelling in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?(0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_spelling})$"), None)


class _SettingsLoader(Loader):
    """Keeps the spelling of decimals."""


_SettingsLoader.add_constructor("tag:yaml.org,2002:float", lambda _, node: _TypedFloat(node.value))


def _check_nodes(path: Path, root: yaml.Node) -> None:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode) and node.style is None:
            node.value = node.value.replace(_NO_BREAK, " ").strip(" ")
        elif isinstance(node, yaml.SequenceNode):
            waiting.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    problem = "a key must be plain text; quote a value that starts with '{'"
                    raise bad_file(path, problem, key.start_mark.line + 1)
                if key.style is None and _NO_BREAK in key.value:
                    raise bad_file(path, _RETYPE, key.start_mark.line + 1)
                if key.value in seen:
                    problem = f"the key '{key.value}' stands twice; remove one"
                    raise bad_file(path, problem, key.start_mark.line + 1)
                seen.add(key.value)
                waiting.append(value)


def _parse(path: Path, kind: type[Loader] = Loader) -> tuple[Any, yaml.Node | None]:
    try:
        content = path.read_bytes()
        # JSON may be indented with tabs, which YAML forbids; in JSON they are only ever layout.
        loader = kind(content.replace(b"\t", b" ") if path.suffix == ".json" else content)
        root = loader.get_single_node()
        if root is None:
            return None, None
        _check_nodes(path, root)
        return loader.construct_document(root), root
    except OSError as error:
        raise bad_file(path, f"cannot read it: {error.strerror}; check the path") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = "check the indentation (spaces, no tabs), quotes and brackets"
        if _NO_BREAK.encode() in content:
            remedy = "retype the no-break spaces in this file"
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if content.lstrip().startswith(b"```"):
            cause, remedy = "this line of ``` came along from Markdown", "delete it and its twin"
        raise bad_file(path, f"not valid YAML: {cause}; {remedy}", line) from None
    except yaml.YAMLError:
        raise bad_file(path, "not UTF-8 text; save it as UTF-8") from None
    except YamlLimitError as error:
        raise bad_file(path, str(error), error.line) from error
    except (ValueError, LookupError, AttributeError):  # PyYAML's constructors, as on `!!int x`
        raise bad_file(path, "a value does not fit its type; quote it or drop its tag") from None


def read_document(path: Path) -> Any:
    """The plain data of a YAML or JSON file."""
    return _parse(path)[0]


def _follow(node: yaml.Node | None, steps: Sequence[object]) -> Iterator[tuple[str, int]]:
    """The label and line of each step that the file has; pydantic adds steps of its own."""
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    yield f".{step}", key.start_mark.line + 1
                    node = value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            yield f"[{step}]", node.start_mark.line + 1


def _explain(path: Path, root: yaml.Node | None, error: ErrorDetails) -> TooltapeError:
    steps = list(_follow(root, error["loc"]))
    where = "".join(label for label, _ in steps).lstrip(".")
    problem = error["msg"].removeprefix("Value error, ")
    if error["type"] == "unknown_key":
        steps = list(_follow(root, [*error["loc"], error["ctx"]["key"]]))
    elif error["type"] == "missing":
        problem = f"the key '{error['loc'][-1]}' is missing; add it"
    elif error["type"] in ("model_type", "dict_type"):
        problem = "expected keys with values here, as in 'key: value'"
    elif problem.startswith("Input should be "):
        wanted = problem.removeprefix("Input should be ").partition(", unable")[0]
        wanted = wanted.replace("a valid integer", "a whole number").replace("a valid ", "a ")
        problem = f"wrong value; it should be {wanted}"
    return bad_file(path, f"{where}: {problem}" if where else problem, steps[-1][1] if steps else 1)


S = TypeVar("S", bound=BaseModel)


def read_settings(path: Path, model: type[S]) -> S:
    document, root = _parse(path, _SettingsLoader)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # Of a union's branches, the one that got furthest into the file is the one that was meant.
        errors = [e for e in error.errors() if e["loc"][:1] == error.errors()[0]["loc"][:1]]
        deepest = max(errors, key=lambda e: len(list(_follow(root, e["loc"]))))
        raise _explain(path, root, deepest) from None
