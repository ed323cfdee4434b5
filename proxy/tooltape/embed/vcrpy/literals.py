"""The strings in the source of the running test, among which are those that it expects."""

import ast
import site
import sysconfig
from functools import lru_cache
from pathlib import Path

from tooltape.embed.vcrpy.vcr_internals import callers

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[2]),
)


def calling_files() -> list[str]:
    names = dict.fromkeys(frame.f_code.co_filename for frame in callers())
    return [name for name in names if not name.startswith(_LIBRARIES)]


@lru_cache(maxsize=256)
def literals_in(file: str) -> tuple[str, ...]:
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ()
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return tuple(dict.fromkeys(value for value in values if isinstance(value, str) and value))
