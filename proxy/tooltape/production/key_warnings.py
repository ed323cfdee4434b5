"""What a recorder says of its key before it records."""

from contextlib import suppress
from pathlib import Path

from tooltape import jsonlines
from tooltape.errors import TooltapeError
from tooltape.production.run_listing import run_files
from tooltape.sanitize.key import Key, other_key, warn_if_weak, warn_once

_NEWEST = 200  # a start must not wait for a large folder


def warn_of_key(path: Path, key: Key) -> None:
    """`path` is the cassette to replace, or the folder of runs."""
    warn_if_weak()
    others = set()
    for file in run_files(path)[:_NEWEST] if path.is_dir() else filter(Path.is_file, [path]):
        with suppress(TooltapeError):
            header = jsonlines.first_record(file)
            if header.get("type") == "cassette" and header.get("stand_ins"):
                others.add(str(header.get("key")))
    if others := others - {key.fingerprint}:
        what = "holds runs" if path.is_dir() else "was"
        warn_once(f"{path} {what} {other_key(others, key)}, or people get new stand-ins")
