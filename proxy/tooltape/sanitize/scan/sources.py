"""Which files a scan reads, and which stand-ins they bring along."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from tooltape import jsonlines
from tooltape.errors import TooltapeError, bad_file
from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.pairs import Pair
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange

NOT_THE_PROJECTS = frozenset({".git", ".venv", "node_modules", "__pycache__"})


class CassetteFile(Protocol):
    """What a scan needs of `Cassette`, whose package builds on this one."""

    def __init__(self, path: Path) -> None: ...

    def pairs(self) -> list[Pair]: ...

    @staticmethod
    def decode(line: bytes) -> tuple[Exchange, list[Pair]]: ...


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for path in paths:
        if path.is_file():
            yield path
            continue
        if not path.is_dir():
            raise bad_file(path, "no such file or folder; check the path")
        for folder, folders, names in os.walk(path, onerror=refuse):
            folders[:] = sorted(set(folders) - NOT_THE_PROJECTS)
            yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))


def own_stand_ins(path: Path, cassette: type[CassetteFile]) -> list[Pair]:
    """Those that a cassette or a trace lists. Nothing for any other file."""
    pairs, file_type = [], path.is_file() and jsonlines.first_record(path).get("type")
    if file_type == "run":
        for _, line in jsonlines.numbered_lines(path):
            if b'"stand_ins"' in line:
                with suppress(AttributeError, KeyError, TypeError):  # not the summary
                    listed = jsontext.parse(line)["stand_ins"].items()
                    pairs += [Pair("", str(s), kind) for kind, some in listed for s in some]
    elif file_type == "cassette":
        with suppress(TooltapeError):  # a damaged file is still scanned, and vouches for nothing
            pairs = cassette(path).pairs()
    return [p for p in pairs if p.kind in KINDS and KINDS[p.kind].could_be_stand_in(p.stand_in)]


def named_cassettes(document: Any, file: Path, root: Path) -> Iterator[Path]:
    """The cassettes of a case, of a list of cases, or of a trace's first line."""
    for item in document if isinstance(document, list) else [document]:
        names = item.get("cassettes", []) if isinstance(item, dict) else []
        for name in names if isinstance(names, list) else [names]:
            places = (folder / str(name) for folder in (root, Path(), *file.absolute().parents))
            yield from [place for place in places if os.path.isfile(place)][:1]
