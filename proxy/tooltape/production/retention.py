"""Which cassettes of a folder of runs have had their time."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tooltape.cassette.run_names import SUFFIX, is_run_cassette
from tooltape.production.settings import FolderSettings

_SECONDS_A_DAY = 86_400


def expired(folder: Path, settings: FolderSettings) -> Iterator[Path]:
    """Oldest first. A file that `record DIR/` did not write is neither counted nor named."""
    days, megabytes = settings.max_age_days, settings.max_size_mb
    if not (days or megabytes):
        return
    cassettes = sorted(_run_cassettes(folder))
    excess = sum(size for _, size, _ in cassettes) - megabytes * 1e6 if megabytes else 0
    for ended, size, name in cassettes:
        is_old = days and time.time() - ended > days * _SECONDS_A_DAY
        if not (is_old or excess > 0):
            return
        excess -= size
        yield folder / name


def _run_cassettes(folder: Path) -> Iterator[tuple[float, int, str]]:
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(FileNotFoundError):
            if is_run_cassette(path):
                status = path.stat()
                yield status.st_mtime, status.st_size, path.name
