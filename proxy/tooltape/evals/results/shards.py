"""Parts of an eval that run on different machines, and their way back into one."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.results import store
from tooltape.evals.results.folder import difference, new_id, start_folder


def parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise TooltapeError(f"--shard {text}: give I/N with I from 1 to N, such as 1/4")
    return int(parts[1]), int(parts[2])


def _check_whole(shards: Sequence[store.Eval]) -> None:
    first = shards[0]
    seen: dict[int, Path] = {}
    for shard in shards:
        if not shard.manifest.shard:
            problem = "not a shard; give folders that 'tooltape eval --shard I/N' wrote"
            raise bad_file(shard.folder, problem)
        number, count = shard.manifest.shard
        if name := difference(first.manifest, shard.manifest):
            problem = f"it differs from {first.folder} in {name}; run every shard alike"
            raise bad_file(shard.folder, problem)
        if number in seen:
            problem = f"{seen[number]} is shard {number}/{count} too; give each shard once"
            raise bad_file(shard.folder, problem)
        seen[number] = shard.folder
    if lacking := count - len(seen):
        lowest = next(n for n in range(1, count + 1) if n not in seen)
        others = f", and {lacking - 1} more" if lacking > 1 else ""
        raise TooltapeError(f"shard {lowest}/{count} is missing{others}; give all {count} folders")


def merge(folders: Sequence[Path], out: Path) -> store.Eval:
    """The shards stay as they are. What one has not finished is unfinished in the whole."""
    stored = [store.load_eval(folder) for folder in folders]
    shards = [shard.value for shard in stored]
    _check_whole(shards)
    for folder in folders:
        inner, outer = sorted((folder.resolve(), out.resolve()), reverse=True)
        if inner.is_relative_to(outer):
            raise bad_file(out, f"it overlaps the shard {folder}; choose another --out")
    earliest = min(stored, key=lambda s: (s.value.manifest.started_at, s.value.manifest.id))
    whole = partial(
        replace,
        id=new_id(earliest.value.manifest.started_at),
        shard=None,
        later_versions=sorted({v for shard in shards for v in shard.manifest.later_versions}),
        isolated=all(shard.manifest.isolated for shard in shards),
    )
    start_folder(out, earliest.map(lambda shard: whole(shard.manifest)))
    for trial in (t for shard in shards for some in shard.trials.values() for t in some):
        place = store.trial_folder(out, trial.folder.parent.name, trial.record.trial)
        shutil.copytree(trial.folder, place, symlinks=True, dirs_exist_ok=True)
    return store.load_eval(out).value
