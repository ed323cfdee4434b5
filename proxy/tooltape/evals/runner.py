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

from tooltape.errors import bad_file, unwritable
from tooltape.evals import store
from tooltape.evals.bench import Bench, Setup
from tooltape.evals.grade import VERSION
from tooltape.evals.trial import run_trial, trial_seed
from tooltape.server import clock

FOLDER = "runs"
Job = Callable[[], Awaitable[store.Trial]]


def new_id(started_at: str) -> str:
    stamp = started_at[:19].replace("-", "").replace(":", "").replace("T", "-")
    return f"{stamp}-{secrets.token_hex(2)}"


def plan(
    bench: Bench,
    setups: Sequence[Setup],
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
        agent_command=setups[0].stage.sanitizer().data(shlex.join(bench.command)).value,
        agent_version=bench.settings.agent.version or _git_version(bench.root),
        isolated=isolated,
        shard=shard,
        cases=[bench.plan(setup) for setup in setups],
    )


def _git_version(root: Path) -> str | None:
    with suppress(OSError):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--tags"]
        return (
            subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
            or None
        )
    return None


def open_folder(folder: Path, manifest: store.Manifest, *, resume: bool) -> store.Eval:
    """An earlier eval there is resumed if it is unfinished and has the same plan, else replaced."""
    if resume or (folder / store.MANIFEST).is_file():
        earlier = store.load_eval(folder)
        old = earlier.manifest
        is_same = replace(old, id="", started_at="") == replace(manifest, id="", started_at="")
        if is_same and (resume or earlier.unfinished):
            return earlier
        if resume:
            raise bad_file(
                folder, None, "its cases, agent, seed or trials have changed; start a new eval"
            )
    return start_folder(folder, manifest)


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


def jobs_for(bench: Bench, setups: Mapping[str, Setup], planned: store.Eval) -> list[Job]:
    manifest = planned.manifest
    return [
        partial(
            run_trial,
            bench,
            setups[case_id],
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
