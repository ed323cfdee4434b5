"""Finds a project's cassettes, for the commands that need none named."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tooltape import jsonlines
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import load_case
from tooltape.layout import CASES, case_files


def find_cassettes(root: Path, given: Sequence[Path]) -> list[Path]:
    """The given files and folders; or else cassettes/, and what the cases name. Each once."""
    paths = given or [p for p in (root / "cassettes", *_named_by_cases(root)) if p.exists()]
    found = (file for path in paths for file in (_in_folder(path) if path.is_dir() else [path]))
    return list({path.resolve(): path for path in found}.values())


def _in_folder(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*.jsonl")):
        if path.is_file() and jsonlines.first_record(path).get("type") != "run":
            yield path


def _named_by_cases(root: Path) -> Iterator[Path]:
    for path in case_files(root / CASES):
        with suppress(TooltapeError):  # a broken case is for `eval` to report
            yield from (root / name for name in load_case(path).case.cassettes)
