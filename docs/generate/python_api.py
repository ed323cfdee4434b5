"""Signatures and docstrings. They are read from the source, as it spells types alike everywhere."""

import ast
import inspect
import pkgutil
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import tooltape
from docs.generate.markdown import blocks, code, paragraphs, table

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# Members for tooltape's own graders and for vcrpy, which users should not come to rely on.
_INTERNAL = {
    "Evidence": {"sanitize", "spellings", "splitter", "judge", "is_copy_exact", "stored_checks"},
    "LedgerEntry": {"of"},
    "VcrPersister": {"load_cassette", "save_cassette"},
}
_TOLD_ELSEWHERE = {"Step": "Its fields are those of [a trace's step](file-formats.md#trace)."}


def _node(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def _signature(name: str, function: _Function) -> str:
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return f"{name}: {ast.unparse(function.returns)}"
    parameters = ast.unparse(function.args).replace("=", " = ").split(", ")
    listed = ", ".join(parameters[parameters[0] in ("self", "cls") :])
    returned = ast.unparse(function.returns)
    return f"{name}({listed})" + ("" if returned == "None" else f" -> {returned}")


def _own_members(node: ast.ClassDef) -> Iterator[tuple[str, str, str]]:
    """The name, the signature and the docstring of each."""
    for member, after in zip_longest(node.body, node.body[1:]):
        if isinstance(member, _Function):
            yield member.name, _signature(member.name, member), ast.get_docstring(member) or ""
        elif isinstance(member, ast.AnnAssign):
            name, hint = member.target.id, ast.unparse(member.annotation)
            if not hint.startswith("ClassVar"):
                meaning = after.value.value if isinstance(after, ast.Expr) else ""
                yield name, f"{name}: {hint.removesuffix(' | UnsetType')}", meaning


def _members(cls: type) -> str:
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("tooltape")]
    public = {
        name: (code(signature), meaning)
        for base in ours
        for name, signature, meaning in _own_members(_node(base))
        if not name.startswith("_") and name not in _INTERNAL.get(cls.__name__, ())
    }
    if not any(meaning for _, meaning in public.values()):
        return ", ".join(signature for signature, _ in public.values())
    return table(("member", "meaning"), public.values())


def _export(name: str) -> str:
    thing = getattr(tooltape, name)
    node, is_class = _node(thing), inspect.isclass(thing)
    constructors = (n for n in node.body if getattr(n, "name", "") == "__init__")
    call = next(constructors, None) if is_class else node
    return blocks(
        f"### `tooltape.{name}`",
        code(_signature(name, call)) if call else "",
        paragraphs(ast.get_docstring(node)),
        _TOLD_ELSEWHERE.get(name) or (_members(thing) if is_class else ""),
    )


def exports() -> str:
    names = [name for name in tooltape.__all__ if not name.startswith("_")]
    return blocks(*map(_export, sorted(names, key=str.lower)))


def class_members(path: str) -> str:
    """Of a class that users are given but do not import, as `handlers.world:World`."""
    return _members(pkgutil.resolve_name(f"tooltape.{path}"))
