"""Tells of a library once the agent has imported it, so that tooltape need not import it first."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container
from importlib.util import find_spec
from typing import Any


class ImportWatcher:
    """A finder that leaves the finding to the others, and hands over each of these modules."""

    def __init__(self, names: Container[str], on_import: Callable[[Any], None]) -> None:
        self._names, self._on_import = names, on_import
        self._finding: set[str] = set()

    def start(self) -> bool:
        """False if it had started already."""
        if is_new := self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        return is_new

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._names or name in self._finding or name in sys.modules:
            return None
        self._finding.add(name)
        try:
            spec: Any = find_spec(name)
        finally:
            self._finding.discard(name)
        if execute := spec and getattr(spec.loader, "exec_module", None):

            def execute_and_tell(module: Any) -> None:
                execute(module)
                if module.__name__ == name:  # a loader may be shared
                    self._on_import(module)

            spec.loader.exec_module = execute_and_tell
        return spec
