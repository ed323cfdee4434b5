"""What a file or folder is, by as little of it as will tell."""

from pathlib import Path
from typing import Literal

from tooltape import jsonlines
from tooltape.evals.results import report, store
from tooltape.evals.sweep import result

Kind = Literal["eval", "sweep", "trial", "folder", "cassette", "trace"]

_BY_FILE: dict[str, Kind] = {
    result.FILE: "sweep",
    store.MANIFEST: "eval",
    report.JSON: "eval",
    store.GRADE: "trial",
}
_BY_FIRST_LINE: dict[object, Kind] = {"cassette": "cassette", "run": "trace"}


def kind_of(path: Path) -> Kind | None:
    """A project and a recorder's folder are plain folders: each shows what it holds."""
    if path.is_dir():
        return next((kind for name, kind in _BY_FILE.items() if (path / name).is_file()), "folder")
    if path.suffix == ".json" and path.name not in _BY_FILE:
        return None
    return _BY_FILE.get(path.name) or _BY_FIRST_LINE.get(
        str(jsonlines.first_record(path).get("type"))
    )
