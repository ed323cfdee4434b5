"""Plans an eval, and runs its trials side by side."""

import asyncio
import os
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tooltape.errors import TooltapeError, bad_file, unwritable
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.results import store
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.session import clock

FOLDER = "runs"
Job = Callable[[], Awaitable[store.Trial]]


def new_id(started_at: str) -> str:
    stamp = started_at[:19].replace("-", "").replace(":", "").replace("T", "-")
    return f"{stamp}-{secrets.token_hex(2)}"


def plan(
    context: EvalContext,
    cases: Sequence[PreparedCase],
    *,
    trials: int,
    seed: int,
    isolated: bool,
    shard: tuple[int, int] | None = None,
) -> store.Manifest:
    started_at = clock.now()
    return store.Manifest(
        version=VERSION,
        id=new_id(started_at),
        started_at=started_at,
        seed=seed,
        trials=trials,
        agent_command=cases[0].cassette_set.sanitizer().data(shlex.join(context.command)).value,
        agent_version=context.settings.agent.version or _git_version(context.root),
        isolated=isolated,
        shard=shard,
        cases=[context.plan(prepared) for prepared in cases],
    )


def _git_version(root: Path) -> str | None:
    with suppress(OSError):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--tags"]
        return (
            subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
            or None
        )
    return None


def open_folder(folder: Path, manifest: store.Manifest) -> store.Eval:
    """An earlier eval there is resumed if it is unfinished and has the same plan, else replaced."""
    if (folder / store.MANIFEST).is_file():
        with suppress(TooltapeError):  # a corrupt trial is no reason to keep the folder
            earlier = store.load_eval(folder)
            if earlier.unfinished and not _changed(earlier.manifest, manifest):
                return earlier
    return start_folder(folder, manifest)


def resume_folder(
    context: EvalContext, earlier: store.Eval, manifest: store.Manifest
) -> store.Eval:
    """A git stamp moves with any file, so a new one is noted. A declared version must stay."""
    old, version = earlier.manifest, manifest.agent_version
    if not context.settings.agent.version:
        manifest = replace(manifest, agent_version=old.agent_version)
    if changed := _changed(old, manifest):
        raise bad_file(earlier.folder, None, f"{changed} has changed; start a new eval")
    if version and version not in (old.agent_version, *old.later_versions):
        noted = replace(old, later_versions=[*old.later_versions, version])
        store.write_json(earlier.folder / store.MANIFEST, noted)
    return store.load_eval(earlier.folder)


def difference(old: store.Manifest, new: store.Manifest) -> str | None:
    """The first thing that keeps the trials of two plans from being one eval."""
    before, after = _essentials(old), _essentials(new)
    return next((name for name in after if before.get(name) != after[name]), None)


def _essentials(manifest: store.Manifest) -> dict[str, object]:
    return {
        "the number of shards": manifest.shard and manifest.shard[1],
        "the seed": manifest.seed,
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


def start_folder(folder: Path, manifest: store.Manifest) -> store.Eval:
    """In the place of any earlier eval there."""
    if (folder / store.MANIFEST).is_file():
        old = store.read_json(folder / store.MANIFEST, store.Manifest)
        for case_id, number in store.planned_trials(old):
            shutil.rmtree(
                store.trial_folder(folder, Path(case_id).name, number), ignore_errors=True
            )
            with suppress(OSError):
                (folder / case_id).rmdir()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        store.write_json(folder / store.MANIFEST, manifest)
    except OSError as error:
        raise unwritable(folder, error) from None
    return store.Eval(folder, manifest, {})


def jobs_for(
    context: EvalContext, cases: Mapping[str, PreparedCase], planned: store.Eval
) -> list[Job]:
    manifest = planned.manifest
    return [
        partial(
            run_trial,
            context,
            cases[case_id],
            number,
            trial_seed(manifest.seed, case_id, number),
            store.trial_folder(planned.folder, case_id, number),
            isolated=manifest.isolated,
        )
        for case_id, number in planned.unfinished
    ]


def default_jobs() -> int:
    return 2 * (os.cpu_count() or 1)  # agents mostly wait for a model


def silence_loop() -> None:
    """asyncio reports each connection that is cut at shutdown, and may quote its bytes."""
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)


async def run_jobs(
    jobs: Iterable[Job], at_once: int, finished: Callable[[store.Trial], None]
) -> None:
    """When it is cancelled, or a job raises, the running agents are ended."""
    waiting = iter(jobs)

    async def work() -> None:
        for job in waiting:
            finished(await job())

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_once):
                workers.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
