"""Keeps compiled regular expressions between runs, as Python keeps bytecode.

The modules of a replay define some 600 patterns, and `re` compiles in Python, so that was a fifth
of a start. Compiling each at first use would only move the wait into the agent's first call.

    _DIGITS = re.compile("[0-9]+")    # at the top of a module of tooltape: kept
    re.compile(re.escape(secret))     # in a function, or in a user's module: never kept

So the file holds only constants of the source. An entry is found by its text and flags, and the
file counts only for the very Python that wrote it. A file that is damaged, or a Python whose
private compiler works in another way, costs the time and changes no result. What it
holds decides what the sanitizer finds, so in a shared home only the user's own file counts.
"""

import inspect
import marshal
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from tooltape import storage
from tooltape.errors import TooltapeError

_MOST_PATTERNS = 3_000  # those of earlier releases go when there are more
_SAMPLE = r"(?i)(?P<word>[a-z\d]+)(?<!x)(-)?\1", re.MULTILINE.value
_PACKAGES = {"tooltape", "aiohttp", "yarl", "idna", "yaml", "mitmproxy", "h11", "h2", "ruamel"}
_PACKAGES |= {"email", "http", "logging", "platform", "fractions"}
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
_compile = re.compile

_Programs = dict[tuple[str | bytes, int], bytes]


def _program(pattern: str | bytes, flags: int) -> bytes:
    """What `re` hands to its engine."""
    parsed = vars(re)["_parser"].parse(pattern, flags)
    code, state = [*map(int, vars(re)["_compiler"]._code(parsed, flags))], parsed.state
    names = {number: name for name, number in state.groupdict.items()}
    by_number = tuple(map(names.get, range(state.groups)))
    return marshal.dumps(
        (int(flags | state.flags), code, state.groups - 1, state.groupdict, by_number)
    )


def _pattern(pattern: str | bytes, program: bytes) -> re.Pattern[Any]:
    made: re.Pattern[Any] = sys.modules["_sre"].compile(pattern, *marshal.loads(program))
    return made


def _compiler_is_known() -> bool:
    with suppress(Exception):
        ours, usual = _pattern(_SAMPLE[0], _program(*_SAMPLE)), _compile(*_SAMPLE)
        return (ours, ours.groups, ours.groupindex) == (usual, usual.groups, usual.groupindex)
    return False


def _defines_constant(frame: FrameType) -> bool:
    """Whether this is the body of a module or a class, in tooltape or what it is built on."""
    while frame.f_code.co_name in _COMPREHENSIONS and frame.f_back:
        frame = frame.f_back
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    module = str(frame.f_globals.get("__name__"))  # a user's file is loaded as `email.py`
    return not (is_function or module.endswith(".py")) and module.partition(".")[0] in _PACKAGES


def _seal(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content, zlib.crc32(sys.version.encode()))


def _read(path: Path) -> _Programs:
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:8] == _seal(content := stored[8:]):
            return dict(marshal.loads(content))
    return {}


def _own_path() -> Path | None:
    """None with no home, or if a link, a pipe or another user's file stands in its place."""
    with suppress(TooltapeError, OSError):
        path = storage.home_path().absolute() / f"patterns.{sys.implementation.cache_tag}"
        with suppress(FileNotFoundError):
            found = path.lstat()
            if not stat.S_ISREG(found.st_mode) or found.st_uid != os.geteuid():
                return None
        return path
    return None


@contextmanager
def cached_patterns() -> Iterator[None]:
    """For the modules that are imported inside the block."""
    if not ((path := _own_path()) and _compiler_is_known()):
        yield
        return
    stored, used = _read(path), _Programs()

    def compile_cached(pattern: Any, flags: int = 0) -> re.Pattern[Any]:
        if type(pattern) not in (str, bytes) or not _defines_constant(sys._getframe(1)):
            return _compile(pattern, flags)
        key = pattern, int(flags)
        used[key] = stored.get(key) or used.get(key) or _program(*key)
        return _pattern(pattern, used[key])

    vars(re)["compile"] = compile_cached
    try:
        yield
    finally:
        vars(re)["compile"] = _compile
        if used.keys() - stored.keys():
            every = stored | used
            content = marshal.dumps(every if len(every) <= _MOST_PATTERNS else used)
            with suppress(OSError), storage.replacing(path) as file:  # there may be no folder
                file.write(_seal(content) + content)
