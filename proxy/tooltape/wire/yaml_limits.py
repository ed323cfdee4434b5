"""Deep nesting overflows libyaml's stack, and aliases of aliases fill the memory."""

from itertools import chain
from typing import Any

import yaml

from tooltape.wire.limits import MAX_DEPTH

MAX_ALIASED_VALUES = 1_000_000
_CHARACTERS_A_VALUE = 64
_TOO_DEEP = f"it is nested over the limit of {MAX_DEPTH} levels; flatten it"
_TOO_MANY = f"its aliases expand to over {MAX_ALIASED_VALUES:,} values; use fewer"


class YamlLimitError(Exception):
    def __init__(self, problem: str, node: yaml.Node) -> None:
        super().__init__(problem)
        self.line: int = node.start_mark.line + 1


class Limited:
    """Limits for a YAML loader, in Python or in C. It stands first among the loader's bases."""

    _depth = 0

    def descend_resolver(self, parent: Any, index: Any) -> None:
        """The composer calls this on its way into each node."""
        if self._depth > MAX_DEPTH:
            raise YamlLimitError(_TOO_DEEP, parent)
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1

    def get_single_node(self) -> Any:
        return _within_limits(super().get_single_node())  # type: ignore[misc]

    def get_node(self) -> Any:
        return _within_limits(super().get_node())  # type: ignore[misc]


def _within_limits(root: yaml.Node | None) -> yaml.Node | None:
    measured: dict[yaml.Node, tuple[int, int]] = {}
    aliased = 0

    def measure(node: yaml.Node, holder: yaml.Node) -> tuple[int, int]:
        """Its values and levels, with every alias expanded."""
        nonlocal aliased
        if known := measured.get(node):
            aliased += known[0]
            if aliased > MAX_ALIASED_VALUES:
                raise YamlLimitError(_TOO_MANY, holder)
            return known
        if isinstance(node, yaml.ScalarNode):
            measured[node] = 1 + len(node.value) // _CHARACTERS_A_VALUE, 0
            return measured[node]
        measured[node] = MAX_ALIASED_VALUES + 1, 0  # for an alias inside its own anchor
        values = levels = 1
        for child in chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
            inner_values, inner_levels = measure(child, node)
            values, levels = values + inner_values, max(levels, inner_levels + 1)
        if levels > MAX_DEPTH:
            raise YamlLimitError(_TOO_DEEP, node)
        measured[node] = values, levels
        return values, levels

    if root:
        measure(root, root)
    return root
