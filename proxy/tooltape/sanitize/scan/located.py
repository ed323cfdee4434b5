"""YAML and JSON as plain data whose texts know their line."""

import re
from typing import Any, Self

import yaml

from tooltape.wire.yaml_limits import Limited


class _LocatingLoader(Limited, yaml.BaseLoader):
    pass


class Located(str):
    __slots__ = ("line",)
    line: int

    def __new__(cls, text: str, line: int) -> Self:
        located = super().__new__(cls, text)
        located.line = line
        return located


def parse(text: str) -> tuple[list[Any], list[Located]] | None:
    """The documents and the comments, or None if it is no YAML or JSON. Raises YamlLimitError."""
    scalars: list[tuple[int, int]] = []
    visited: set[int] = set()

    def plain(node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            scalars.append((node.start_mark.index, node.end_mark.index))
            if node.style is None and node.value in ("null", "~", "true", "false"):
                return None
            return Located(node.value, node.start_mark.line + 1 + (node.style in ("|", ">")))
        if id(node) in visited:  # an alias, whose anchor has been read
            return None
        visited.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        fields: dict[str, Any] = {}
        for position, (key, value) in enumerate(node.value):
            name = plain(key)
            if not isinstance(name, str):
                fields[f"?{position}"], name = name, ""
            # Of two equal keys a parser keeps one, but the file shows both.
            fields[name + " " * position if name in fields else name] = plain(value)
        return fields

    try:
        roots = list(yaml.compose_all(text, _LocatingLoader))
        documents = [plain(root) for root in roots]
    except (yaml.YAMLError, ValueError):
        return None
    between, done = [], 0
    for start, end in sorted(set(scalars)):
        between += [text[done:start], "\n" * text.count("\n", start, end)]
        done = end
    lines = enumerate("".join([*between, text[done:]]).split("\n"), 1)
    return documents, [Located(c[0], n) for n, line in lines if (c := re.search("#.*", line))]
