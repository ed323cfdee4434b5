"""What the shell offers at a tab. The loaders of settings and cases are too slow to import here."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from tooltape import layout

_READY_PROFILES = Path(__file__).parents[1] / "faults" / "ready"
_PLAIN_WORD = re.compile(r"\w[\w.@+-]*")  # shells expand or evaluate what they are offered


def fault_profiles(context: typer.Context, incomplete: str) -> list[str]:
    folders = (_root(context) / "fault_profiles", _READY_PROFILES)
    paths = (path for folder in folders for path in folder.glob("*"))
    return _offered((path.stem for path in paths if path.suffix in layout.SUFFIXES), incomplete)


def case_ids(context: typer.Context, incomplete: str) -> list[str]:
    return _offered((case.get("id") or path.stem for path, case in _cases(context)), incomplete)


def case_tags(context: typer.Context, incomplete: str) -> list[str]:
    given = (case.get("tags") for _, case in _cases(context))
    return _offered((t for g in given for t in (g if isinstance(g, list) else [g])), incomplete)


def _offered(names: Iterable[Any], incomplete: str) -> list[str]:
    plain = {name for name in names if isinstance(name, str) and _PLAIN_WORD.fullmatch(name)}
    return sorted(name for name in plain if name.startswith(incomplete))


def _root(context: typer.Context) -> Path:
    config = context.params.get("config") or layout.nearest_config(Path.cwd())
    return Path(config).parent if config else Path.cwd()


def _cases(context: typer.Context) -> Iterator[tuple[Path, dict[str, Any]]]:
    import yaml

    for path in layout.case_files(_root(context) / layout.CASES):
        with suppress(OSError, yaml.YAMLError, RecursionError):  # `eval` will say what is wrong
            case = yaml.load(path.read_bytes().replace(b"\t", b" "), yaml.BaseLoader)
            if isinstance(case, dict):
                yield path, case
