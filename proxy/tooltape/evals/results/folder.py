"""Which eval a folder is for: starting one there, or going on with the one that it holds."""

import fcntl
import os
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tooltape.errors import TooltapeError, bad_file, writing
from tooltape.evals.results import store
from tooltape.evals.results.report import HTML, JSON, JUNIT, MARKDOWN
from tooltape.sanitize.clean import Clean

ONE_TRIAL = "one_trial"
"""The rule of the warning by which a report says that `--trial` made it."""


def new_id(started_at: str) -> str:
    stamp = started_at[:19].replace("-", "").replace(":", "").replace("T", "-")
    return f"{stamp}-{secrets.token_hex(2)}"


def spare_baseline(baseline: Path | None, folder: Path) -> None:
    is_there = baseline and folder.resolve() in (baseline.resolve(), baseline.resolve().parent)
    if is_there and (folder / store.MANIFEST).exists():
        problem = "this is the baseline, which the eval would replace; choose another --out"
        raise bad_file(folder, problem)


def only_trial(path: Path) -> int | None:
    """Of an eval's folder or a file in it, if `--trial` made it."""
    manifest = (path if path.is_dir() else path.parent) / store.MANIFEST
    with suppress(TooltapeError, OSError):
        return store.read_json(manifest, store.Manifest).value.only_trial
    return None


def spare_whole_eval(folder: Path) -> None:
    """A baseline may be a report alone, and a sweep has a page of the same name."""
    has_results = any((folder / name).exists() for name in (store.MANIFEST, JSON, HTML))
    if has_results and only_trial(folder) is None:
        raise bad_file(folder, "one trial would replace the results here; choose another --out")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps other commands from writing there. It leaves no file, and ends with its process."""
    is_new = not folder.exists()
    with writing(folder):
        folder.mkdir(exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        _lock(descriptor, folder)
        try:
            yield
        finally:
            if is_new:
                with suppress(OSError):  # it goes only if nothing was written
                    folder.rmdir()
    finally:
        os.close(descriptor)


def _lock(descriptor: int, folder: Path) -> None:
    for _ in range(25):  # `is_claimed` holds the lock for a moment, which is waited out
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        except OSError:
            return None  # some network file systems lock no folder; that is no reason not to run
    problem = (
        "another eval is writing here, or a sweep; wait for it to end, or choose another --out"
    )
    raise bad_file(folder, problem)


def is_claimed(folder: Path) -> bool:
    """Whether a command is writing there now. Its lock is shared, so lookers do not count."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def open_folder(folder: Path, manifest: Clean[store.Manifest]) -> store.Eval:
    """An earlier eval there is resumed if it is unfinished and has the same plan, else replaced."""
    with suppress(TooltapeError):  # a corrupt trial is no reason to keep the folder
        earlier = store.load_eval(folder).value
        if earlier.unfinished and not _changed(earlier.manifest, manifest.value):
            return earlier
    return start_folder(folder, manifest)


def resume_folder(folder: Path, plan: store.Manifest, *, is_declared: bool) -> store.Eval:
    """A git stamp moves with any file, so a new one is noted. A declared version must stay."""
    stored, version = store.read_json(folder / store.MANIFEST, store.Manifest), plan.agent_version
    old = stored.value
    plan = plan if is_declared else replace(plan, agent_version=old.agent_version)
    if changed := _changed(old, plan):
        raise bad_file(folder, f"{changed} has changed; start a new eval")
    if version and version not in (old.agent_version, *old.later_versions):
        noted = partial(replace, later_versions=[*old.later_versions, version])
        store.write_json(folder / store.MANIFEST, stored.map(noted))
    return store.load_eval(folder).value


def add_trials(folder: Path, more: Mapping[str, int]) -> store.Eval:
    """They join the plan, so they are resumed, graded again and replaced with the rest."""
    stored = store.read_json(folder / store.MANIFEST, store.Manifest)
    extra = dict(Counter(stored.value.extra_trials) + Counter(more))
    store.write_json(folder / store.MANIFEST, stored.map(partial(replace, extra_trials=extra)))
    return store.load_eval(folder).value


def difference(old: store.Manifest, new: store.Manifest) -> str | None:
    """The first thing that keeps the trials of two plans from being one eval."""
    before, after = _essentials(old), _essentials(new)
    return next((name for name in after if before.get(name) != after[name]), None)


def _essentials(manifest: store.Manifest) -> dict[str, object]:
    return {
        "the number of shards": manifest.shard and manifest.shard[1],
        "the choice of trial": manifest.only_trial,
        "the seed": manifest.seed,
        "a handler": manifest.handlers_hash,
        "the number of trials": manifest.trials,
        "the agent's command": manifest.agent_command,
        "the agent's version": manifest.agent_version,
        "the choice of cases": sorted(case.id for case in manifest.cases),
        **{f"the case '{c.id}', its cassettes or its faults": c.digest for c in manifest.cases},
    }


def _changed(old: store.Manifest, new: store.Manifest) -> str | None:
    """Within one folder, the shard and the isolation must stay as well."""
    if old.shard != new.shard:
        return "the shard"
    return "the agent's isolation" if old.isolated != new.isolated else difference(old, new)


def start_folder(folder: Path, manifest: Clean[store.Manifest]) -> store.Eval:
    """In the place of any earlier eval there."""
    if (folder / store.MANIFEST).is_file():
        old = store.read_json(folder / store.MANIFEST, store.Manifest).value
        for case_id, number in store.planned_trials(old):
            place = store.trial_folder(folder, Path(case_id).name, number)
            shutil.rmtree(place, ignore_errors=True)
            with suppress(OSError):
                (folder / case_id).rmdir()
        for name in (HTML, JUNIT, MARKDOWN):  # they would speak for an eval that is killed
            with suppress(OSError):
                (folder / name).unlink()
    with writing(folder):
        folder.mkdir(exist_ok=True)
    store.write_json(folder / store.MANIFEST, manifest)
    return store.Eval(folder, manifest.value, {})
