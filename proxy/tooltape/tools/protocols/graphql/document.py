"""A GraphQL operation without its layout: fragments spread, variables put in, fields sorted."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from graphql import GraphQLError, Lexer, Source, TokenKind, Undefined, parse, value_from_ast_untyped
from graphql.language import ast

from tooltape.tools.conventions import KEY_DIRECTIVE
from tooltape.wire import jsontext
from tooltape.wire.limits import MAX_DEPTH

_MOST_SELECTIONS = 20_000
"""Fragments that spread each other can double the work at each level."""


class GraphqlOperation(NamedTuple):
    """The query, mutation or subscription that a document runs."""

    kind: str
    fields: list[str]
    """The names of its root fields."""
    arguments: dict[str, Any]
    """A lone root field's by name, and all others by path: `items.first`."""
    selection: list[Any]


@lru_cache(maxsize=512)
def _is_too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    lexer, depth = Lexer(Source(text)), 0
    with suppress(GraphQLError):  # the parser stops there too
        while depth <= MAX_DEPTH and (kind := lexer.advance().kind) != TokenKind.EOF:
            depth += (kind.value in ("{", "[")) - (kind.value in ("}", "]"))
    return depth > MAX_DEPTH


@lru_cache(maxsize=512)
def definitions(text: str) -> tuple[ast.DefinitionNode, ...]:
    try:
        return () if _is_too_deep(text) else tuple(parse(text).definitions)
    except GraphQLError:
        return ()


def holds_write(text: str) -> bool:
    """What is too deep to read may hold one."""
    return _is_too_deep(text) or any(
        isinstance(node, ast.OperationDefinitionNode) and node.operation.value != "query"
        for node in definitions(text)
    )


def read_operation(
    text: str, name: str | None, variables: dict[str, Any]
) -> GraphqlOperation | None:
    """The operation that a server would run, or None if there is any doubt."""
    nodes = definitions(text)
    operations = [node for node in nodes if isinstance(node, ast.OperationDefinitionNode)]
    fragments = {n.name.value: n for n in nodes if isinstance(n, ast.FragmentDefinitionNode)}
    chosen = [node for node in operations if not name or (node.name and node.name.value == name)]
    if len(chosen) != 1 or len(operations) + len(fragments) != len(nodes):
        return None
    try:
        return _Walk(chosen[0], fragments, variables).operation()
    except (KeyError, ValueError, RecursionError):  # fragments that are missing, or endless
        return None


class _Walk:
    def __init__(
        self,
        operation: ast.OperationDefinitionNode,
        fragments: dict[str, ast.FragmentDefinitionNode],
        variables: dict[str, Any],
    ) -> None:
        self._operation, self._fragments = operation, fragments
        self._variables = {
            definition.variable.name.value: value_from_ast_untyped(definition.default_value)
            for definition in operation.variable_definitions or ()
            if definition.default_value
        } | variables
        self._roots: dict[str, str] = {}
        self._arguments: dict[tuple[str, ...], Any] = {}
        self._keys: dict[tuple[str, ...], Any] = {}
        """What `@idempotent(key:)` gives the operation, or a field at that path."""
        self._visited = 0

    def operation(self) -> GraphqlOperation | None:
        node = self._operation
        selected = [self._directives(node, ()), *self._selection(node.selection_set, ())]
        fields = sorted({name for name in self._roots.values() if name != "__typename"})
        is_lone = sum(name != "__typename" for name in self._roots.values()) == 1
        arguments = {".".join(path[is_lone:]): value for path, value in self._arguments.items()}
        if not self._roots:
            return None
        if key := self._key():
            arguments[f"@{KEY_DIRECTIVE}.key"] = key
        # Through JSON, so that a literal `1.0` equals a variable's.
        arguments = jsontext.parse(jsontext.dump(arguments))
        return GraphqlOperation(node.operation.value, fields or ["__typename"], arguments, selected)

    def _key(self) -> Any:
        """A root field with no key runs again on a retry, so then the call has none."""
        roots = sorted(alias for alias, name in self._roots.items() if name != "__typename")
        keys = [self._keys.get((alias,), self._keys.get(())) for alias in roots]
        return all(keys) and " ".join(map(str, keys))

    def _selection(self, node: ast.SelectionSetNode | None, path: tuple[str, ...]) -> list[Any]:
        parts = [self._part(child, path) for child in (node.selections if node else ())]
        return sorted(parts, key=jsontext.canonical)

    def _part(self, node: Any, path: tuple[str, ...]) -> list[Any]:
        self._visited += 1
        if self._visited > _MOST_SELECTIONS:
            raise ValueError("too many selections")
        if not isinstance(node, ast.FieldNode):
            is_spread = isinstance(node, ast.FragmentSpreadNode)
            fragment = self._fragments[node.name.value] if is_spread else node
            condition = fragment.type_condition and fragment.type_condition.name.value
            inner = self._selection(fragment.selection_set, path)
            return ["...", condition, self._directives(node), inner]
        alias = (node.alias or node.name).value
        if not path and self._roots.setdefault(alias, node.name.value) != node.name.value:
            raise ValueError("one alias for two fields")
        # Fragments on two types can give one path two values. The second stays in the selection.
        clashes = {
            name: value
            for name, value in self._values(node).items()
            if self._arguments.setdefault((*path, alias, name), value) != value
        }
        inner = self._selection(node.selection_set, (*path, alias))
        return [alias, node.name.value, clashes, self._directives(node, (*path, alias)), inner]

    def _directives(self, node: Any, path: tuple[str, ...] | None = None) -> list[Any]:
        """Those that count in a match. A fragment has no path."""
        counted = []
        for directive in node.directives or ():
            name, values = directive.name.value, self._values(directive)
            if name == KEY_DIRECTIVE and values.keys() == {"key"} and path is not None:
                self._keys[path] = values["key"]
            else:
                counted.append([name, values])
        return counted

    def _values(self, node: ast.FieldNode | ast.DirectiveNode) -> dict[str, Any]:
        values = {
            argument.name.value: value_from_ast_untyped(argument.value, self._variables)
            for argument in node.arguments or ()
        }
        return dict(_defined(values))


def _defined(value: Any) -> Any:
    """A variable that was not given leaves its field out, and is null in a list."""
    if isinstance(value, dict):
        return {k: _defined(v) for k, v in value.items() if v is not Undefined}
    if isinstance(value, list):
        return [None if item is Undefined else _defined(item) for item in value]
    return value
