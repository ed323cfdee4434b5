"""The schema's names for a document's data. Those of variables and aliases are the client's own."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from graphql import TokenKind
from graphql.language import ast

from tooltape.tools.protocols.graphql.document import definitions


class Use(NamedTuple):
    """A place in the schema where a value is used."""

    path: tuple[str, ...]
    """Such as `login`, `input`, `password`."""
    siblings: tuple[str, ...] = ()


class Datum(NamedTuple):
    """A piece of a document's text that the client chose."""

    start: int
    end: int
    kind: Literal["string", "number", "enum", "alias", "comment"]
    value: str
    uses: list[Use]


class Naming:
    """What each literal, variable and alias of a document stands for."""

    def __init__(self, nodes: tuple[Any, ...]) -> None:
        self.data: list[Datum] = []
        """All text that a client is free to choose, in order."""
        self.variables: dict[str, list[Use]] = {}
        self.aliases: dict[str, list[Use]] = {}
        for node in nodes:
            for variable in node.variable_definitions or ():
                name = variable.variable.name.value
                self.variables.setdefault(name, []).append(Use((name,)))
                self._directives(variable)
            self._directives(node)
            self._selection(node.selection_set, ())
        for variable in (v for node in nodes for v in node.variable_definitions or ()):
            self._value(variable.default_value, self.variables[variable.variable.name.value])
        self.data += _comments(nodes[0].loc.start_token)
        self.data.sort(key=lambda datum: datum.start)

    def _selection(self, node: Any, owner: tuple[str, ...]) -> None:
        parts = node.selections if node else ()
        fields = tuple(part.name.value for part in parts if isinstance(part, ast.FieldNode))
        for part in parts:
            self._directives(part)
            if isinstance(part, ast.InlineFragmentNode):
                self._selection(part.selection_set, owner)
            elif isinstance(part, ast.FieldNode):
                path = (*owner, part.name.value)
                if (alias := part.alias) and alias.loc:
                    self.aliases.setdefault(alias.value, []).append(Use(path, fields))
                    self.data.append(
                        Datum(alias.loc.start, alias.loc.end, "alias", alias.value, [])
                    )
                self._members(part.arguments, [Use(path[-1:])])
                self._selection(part.selection_set, path)

    def _directives(self, node: Any) -> None:
        for directive in node.directives or ():
            self._members(directive.arguments, [Use((directive.name.value,))])

    def _members(self, members: Any, uses: list[Use]) -> None:
        """Arguments, or the fields of an input object."""
        names = tuple(member.name.value for member in members or ())
        for member, name in zip(members or (), names, strict=True):
            self._value(member.value, [Use((*use.path, name), names) for use in uses])

    def _value(self, node: Any, uses: list[Use]) -> None:
        if isinstance(node, ast.VariableNode):
            self.variables.setdefault(node.name.value, []).extend(uses)
        elif isinstance(node, ast.ObjectValueNode):
            self._members(node.fields, uses)
        elif isinstance(node, ast.ListValueNode):
            for item in node.values:
                self._value(item, uses)
        elif kind := _LITERALS.get(type(node)):
            self.data.append(Datum(node.loc.start, node.loc.end, kind, node.value, uses))


_LITERALS: dict[type, Literal["string", "number", "enum"]] = {
    ast.StringValueNode: "string",
    ast.IntValueNode: "number",
    ast.EnumValueNode: "enum",
}


def _comments(token: Any) -> Iterator[Datum]:
    while token.prev:
        token = token.prev
    while token := token.next:
        if token.kind == TokenKind.COMMENT:
            yield Datum(token.start + 1, token.end, "comment", token.value, [])


@lru_cache(maxsize=512)
def read_naming(text: str) -> Naming | None:
    nodes = definitions(text)
    is_executable = nodes and all(isinstance(n, ast.ExecutableDefinitionNode) for n in nodes)
    return Naming(nodes) if is_executable else None
