"""Loads a function of the user's, named as `file.py:function` or `module:function`."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

FUNCTION_NAME = r"^.+:\w+$"


def load_function(root: Path, name: str) -> Callable[..., Any]:
    source, _, function = name.rpartition(":")
    found: Callable[..., Any] = getattr(_load_module(root, source), function)
    return found


@cache
def _load_module(root: Path, source: str) -> ModuleType:
    if str(root) not in sys.path:
        sys.path.append(str(root))
    spec = importlib.util.spec_from_file_location(source, root / source)
    if not (spec and spec.loader):  # only a path to a Python file has one
        return importlib.import_module(source)
    module = sys.modules[source] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
