"""The code that a user's function consists of, so that an edit to it can be noticed."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def source_of(function: Callable[..., Any]) -> list[str] | None:
    """Its own, and that of what it uses from the top of its file. None if there is no source.

    Comments, layout and the file's other functions do not count.
    """
    try:
        lines, _ = inspect.findsource(inspect.unwrap(function))
        unused = ast.parse("".join(lines)).body
        used = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, TypeError, SyntaxError):
        return None
    for statement in used:  # it grows
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        found = [other for other in unused if not names.isdisjoint(_defined_by(other))]
        unused = [other for other in unused if other not in found]
        used += found
    return list(map(ast.unparse, used))


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
