"""Which cassettes of a folder of runs have had their time."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from tooltape.cassette.run_names import SUFFIX, is_run_cassette
from tooltape.production.flags import flags_of
from tooltape.production.settings import FolderSettings

_SECONDS_A_DAY = 86_400


def expired(
    folder: Path, settings: FolderSettings, may_go: Callable[[Path], bool]
) -> Iterator[Path]:
    """The too old, then the oldest with no flag, and then the oldest flagged ones.

    A file that `record DIR/` did not write is neither counted nor named.
    """
    days, megabytes = settings.max_age_days, settings.max_size_mb
    if not (days or megabytes):
        return
    long_ago = time.time() - days * _SECONDS_A_DAY if days else -math.inf
    cassettes = list(_run_cassettes(folder))
    excess = sum(size for _, size, _ in cassettes) - megabytes * 1e6 if megabytes else 0
    ranked = (
        (ended >= long_ago, excess > 0 and bool(flags_of(folder / name)), ended, size, name)
        for ended, size, name in cassettes
    )
    for is_young, _, _, size, name in sorted(ranked):
        if is_young and excess <= 0:
            return
        if may_go(folder / name):
            excess -= size
            yield folder / name


def _run_cassettes(folder: Path) -> Iterator[tuple[float, int, str]]:
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(FileNotFoundError):
            if is_run_cassette(path):
                status = path.stat()
                yield status.st_mtime, status.st_size, path.name
