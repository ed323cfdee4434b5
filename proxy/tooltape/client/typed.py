"""Gives replayed data its annotated type. Only the annotation chooses classes, never the data.

A value that does not fit, such as a stand-in where a date was, stays as it is and is noted.
Validators do not run again, since they have already shaped what was recorded.
"""

from __future__ import annotations

import base64
import dataclasses
import inspect
import json
import sys
import types
import typing
from collections import abc, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, Union, get_args, get_origin

from tooltape.client.plain import WRITTEN_AS_TEXT, plain
from tooltape.client.signatures import Annotation

_UNIONS = (Union, getattr(types, "UnionType", Union))
_TRANSPARENT = ("Required", "NotRequired", "ReadOnly", "Final")
_AS_PARSED = (str, int, float, bool, list, dict)
_COLLECTIONS = (abc.Iterable, abc.Collection)


class MissingFieldError(ValueError):
    """Data from which the annotated class cannot be made."""


class Restorer:
    """Makes one result. `misfits` then lists the places that kept their plain value."""

    def __init__(self, annotation: Annotation, records: dict[Any, Any] | None = None) -> None:
        self.misfits: list[str] = []
        self._records = records
        """Inside a union, what each class made of each value. Inner ones would try it again."""
        self._annotation = annotation
        self._strays = 0
        """Fields that only the data or only the class has, by which a union chooses."""

    def restore(self, value: Any) -> Any:
        hint, names = self._annotation.hint, self._annotation.module
        result = self._typed(value, hint, names, "result")
        if self.misfits and isinstance(value, str):  # a trace holds the text that the model saw
            again = Restorer(self._annotation)
            with suppress(ValueError):
                parsed = again._typed(json.loads(value), hint, names, "result")
                if not again.misfits:
                    self.misfits, result = [], parsed
        return result

    def _typed(self, value: Any, hint: Any, names: Mapping[Any, Any], at: str) -> Any:
        """`names` holds a module's globals, and what each type variable stands for."""
        try:
            return self._converted(value, hint, names, at)
        except MissingFieldError:
            raise
        except Exception:
            self.misfits.append(f"{at} is no {getattr(hint, '__name__', hint)}")
            return value

    def _converted(self, value: Any, hint: Any, names: Mapping[Any, Any], at: str) -> Any:
        if hint is Any or (hint is type(value) and hint in _AS_PARSED):
            return value
        if isinstance(hint, (str, ForwardRef)):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            return self._typed(value, self._evaluated(text, names), names, at)
        if isinstance(hint, TypeVar):
            bound, outer = names.get(hint, (hint.__bound__ or Any, names))
            return self._typed(value, bound, outer, at)
        kind, parts = get_origin(hint) or hint, get_args(hint)
        if kind is Annotated or getattr(kind, "_name", None) in _TRANSPARENT:
            return self._typed(value, parts[0], names, at)
        if kind in _UNIONS:
            return self._best_of(value, parts, names, at)
        if kind is Literal:
            return next(part for part in parts if plain(part) == value)
        if hasattr(kind, "__supertype__"):
            return self._typed(value, kind.__supertype__, names, at)
        if type(kind).__name__ == "TypeAliasType":
            bound = {v: (part, names) for v, part in zip(kind.__type_params__, parts)}
            return self._typed(value, kind.__value__, {**names, **bound}, at)
        if kind is None or kind is type(None):
            return _checked(value, type(None))
        if kind in (Any, object) or not isinstance(kind, type):
            return value
        if issubclass(kind, abc.Awaitable) and parts:
            return self._typed(value, parts[-1], names, at)
        if getattr(kind, "__pydantic_root_model__", False):
            root = kind.model_fields["root"].annotation  # type: ignore[attr-defined]
            return kind.model_construct(self._typed(value, root, names, at))  # type: ignore[attr-defined]
        if _has_fields(kind):
            if parts or self._records is None:
                return self._record(value, kind, parts, names, at)
            return self._record_once(self._records, value, kind, names, at)
        if issubclass(kind, (Enum, str, bytes, bytearray)) or not _is_container(kind):
            return self._single(value, kind, names, at)
        return self._container(value, kind, parts, names, at)

    def _evaluated(self, text: str, names: Mapping[Any, Any]) -> Any:
        """The text is an annotation from the agent's own source."""
        scope = {**vars(typing), **self._annotation.nearby, **names}
        scope = {name: each for name, each in scope.items() if isinstance(name, str)}
        try:
            return eval(text, scope)
        except TypeError:  # Python 3.9 has no `A | B`
            return eval(_with_unions_spelled_out(text), {**scope, "_Union": Union})

    def _best_of(self, value: Any, hints: Any, names: Mapping[Any, Any], at: str) -> Any:
        tries, problem = [], None
        records = {} if self._records is None else self._records
        for hint in hints:
            each = Restorer(self._annotation, records)
            try:
                made = each._typed(value, hint, names, at)
            except MissingFieldError as error:
                problem = problem or error
                continue
            is_other = any(misfit.startswith(f"{at} ") for misfit in each.misfits)
            tries.append(((is_other, len(each.misfits), each._strays), made, each.misfits))
        best = min(tries, key=lambda each: each[0], default=None)
        if best is None or (problem and best[0][0]):
            raise problem or ValueError()
        self.misfits += best[2]
        self._strays += best[0][2]
        return best[1]

    def _container(
        self, value: Any, kind: Any, parts: Any, names: Mapping[Any, Any], at: str
    ) -> Any:
        if issubclass(kind, Mapping):
            keys, items = (*parts, Any, Any)[:2]
            made = {
                self._key(key, keys, names, at): self._typed(item, items, names, f"{at}[...]")
                for key, item in value.items()
            }
            if kind is defaultdict:
                return defaultdict(get_origin(items) or (items if parts else None), made)
            return made if inspect.isabstract(kind) else kind(made)
        if kind is not tuple or not parts or parts[-1] is ...:
            parts = [parts[0] if parts else Any] * len(value)
        if len(_checked(value, list)) != len(parts):
            raise ValueError
        listed = [self._typed(v, parts[i], names, f"{at}[...]") for i, v in enumerate(value)]
        if inspect.isabstract(kind):
            return set(listed) if issubclass(kind, abc.Set) else listed
        return kind(listed)

    def _key(self, key: str, hint: Any, names: Mapping[Any, Any], at: str) -> Any:
        """JSON made text of it."""
        attempt = Restorer(self._annotation)
        made = attempt._typed(key, hint, names, at)
        if attempt.misfits:
            with suppress(ValueError):
                return self._typed(json.loads(key), hint, names, f"a key of {at}")
            self.misfits += attempt.misfits
        return made

    def _record_once(
        self, records: dict[Any, Any], value: Any, kind: Any, outer: Mapping[Any, Any], at: str
    ) -> Any:
        if (key := (id(value), kind, at)) not in records:
            each, made, problem = Restorer(self._annotation, records), None, None
            try:
                made = each._record(value, kind, (), outer, at)
            except Exception as error:
                problem = error
            records[key] = each, made, problem, value  # kept, so that its id stays its own
        each, made, problem, _ = records[key]
        self.misfits += each.misfits
        self._strays += each._strays
        if problem:
            raise problem
        return made

    def _record(self, value: Any, kind: Any, parts: Any, outer: Mapping[Any, Any], at: str) -> Any:
        if issubclass(kind, tuple) and isinstance(value, list):
            value = dict(zip(kind._fields, value))
        given, fields = dict(_checked(value, dict)), {}
        variables = getattr(kind, "__parameters__", ())
        bound = {variable: (part, outer) for variable, part in zip(variables, parts)}
        for base in getattr(kind, "__orig_bases__", ()):
            inherited = zip(getattr(get_origin(base), "__parameters__", ()), get_args(base))
            bound |= {v: (part, {**outer, **bound}) for v, part in inherited if part is not v}
        for name, (hint, owner, alias) in _field_hints(kind).items():
            if (key := name if name in given else alias) in given:
                module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
                names = {**module, **vars(owner), **_types_among(module), **bound}
                fields[name] = self._typed(given.pop(key), hint, names, f"{at}.{name}")
            else:
                self._strays += 1
        self._strays += len(given)
        if missing := [name for name in _required(kind) if name not in {**fields, **given}]:
            raise MissingFieldError(f"{at} has no '{missing[0]}', which {kind.__name__} needs")
        return _made(kind, fields, given)

    def _single(self, value: Any, kind: Any, names: Mapping[Any, Any], at: str) -> Any:
        if issubclass(kind, Enum):
            return next((m for m in kind if plain(m) == value), None) or kind(value)
        if issubclass(kind, (bytes, bytearray)):
            is_text = isinstance(value, str)
            return kind(value.encode() if is_text else base64.b64decode(value["base64"]))
        if kind is float:
            is_word = value in ("NaN", "Infinity", "-Infinity")
            self._strays += isinstance(value, int)
            return float(value) if is_word else _checked(value, int, float)
        for simple in (bool, int, str):
            if issubclass(kind, simple):
                return kind(_checked(value, simple))
        if issubclass(kind, (date, time)):
            return kind.fromisoformat(value.replace("Z", "+00:00"))
        if issubclass(kind, timedelta):
            return kind(seconds=value)
        if issubclass(kind, WRITTEN_AS_TEXT):
            return kind(str(_checked(value, str, int, float)))
        if pydantic := sys.modules.get("pydantic"):
            with suppress(TypeError, NameError, RuntimeError, AttributeError):  # not of its kinds
                return pydantic.TypeAdapter(kind).validate_python(value)
        return self._record(value, kind, (), names, at)


def _checked(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError
    return value


def _types_among(module: Mapping[str, Any]) -> dict[str, Any]:
    """In `date: date = None`, the annotation means the module's `date`."""
    return {name: each for name, each in module.items() if isinstance(each, type)}


def _is_container(kind: type) -> bool:
    return kind in _COLLECTIONS or issubclass(kind, (Mapping, abc.Sequence, abc.Set))


def _has_fields(kind: type) -> bool:
    marks = "__dataclass_fields__", "model_fields", "_fields", "__total__", "__struct_fields__"
    return any(hasattr(kind, mark) for mark in (*marks, "__attrs_attrs__"))


def _field_hints(kind: Any) -> dict[str, tuple[Any, type, str | None]]:
    """Each field's annotation, the class that declares it, and its alias."""
    if hasattr(kind, "model_fields"):
        return {name: (f.annotation, kind, f.alias) for name, f in kind.model_fields.items()}
    return {
        name: (hint, owner, None)
        for owner in reversed(kind.__mro__)
        for name, hint in getattr(owner, "__annotations__", {}).items()
    }


def _required(kind: Any) -> list[str]:
    if hasattr(kind, "model_fields"):
        return [name for name, field in kind.model_fields.items() if field.is_required()]
    if dataclasses.is_dataclass(kind):
        none = dataclasses.MISSING
        fields = dataclasses.fields(kind)
        return [f.name for f in fields if f.init and f.default is f.default_factory is none]
    return [name for name in getattr(kind, "_fields", ()) if name not in kind._field_defaults]


def _made(kind: Any, fields: dict[str, Any], others: dict[str, Any]) -> Any:
    if issubclass(kind, dict):
        return {**fields, **others}
    if hasattr(kind, "model_fields"):
        return kind.model_construct(**{**others, **fields})
    if issubclass(kind, tuple) or hasattr(kind, "__struct_fields__"):
        return kind(**fields, **{n: v for n, v in others.items() if hasattr(kind, n)})
    made: Any = object.__new__(kind)
    if dataclasses.is_dataclass(kind):
        taken = [field.name for field in dataclasses.fields(kind) if field.init]
        with suppress(Exception):  # for the defaults, and what `__post_init__` derives
            made.__init__(**{name: fields[name] for name in taken if name in fields})
    elif hasattr(made, "__dict__"):
        vars(made).update((name, v) for name, v in others.items() if not hasattr(kind, name))
    for name, value in fields.items():
        object.__setattr__(made, name, value)
    return made


def _with_unions_spelled_out(text: str) -> types.CodeType:
    import ast

    class UnionSpeller(ast.NodeTransformer):
        def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
            both = ast.Tuple([self.visit(node.left), self.visit(node.right)], ast.Load())
            return ast.Subscript(ast.Name("_Union", ast.Load()), both, ast.Load())

    tree: ast.Expression = UnionSpeller().visit(ast.parse(text, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<annotation>", "eval")
