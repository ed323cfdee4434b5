"""Runs an eval's trials side by side in this process."""

import asyncio
import os
import resource
import signal
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

import uvloop

from tooltape.evals.context import PreparedCase
from tooltape.evals.executors.progress import trial_progress
from tooltape.evals.results import store
from tooltape.evals.trials.trial import run_trial, trial_seed

DEFAULT_JOBS = 2 * (os.cpu_count() or 1)  # agents mostly wait for a model
Job = Callable[[], Awaitable[store.Trial]]


def jobs_for(cases: Sequence[PreparedCase], planned: store.Eval) -> list[Job]:
    by_id, manifest = {prepared.case.id: prepared for prepared in cases}, planned.manifest

    def job(case_id: str, number: int) -> Job:
        seed = trial_seed(manifest.seed, case_id, number)
        folder = store.trial_folder(planned.folder, case_id, number)
        return partial(run_trial, by_id[case_id], number, seed, folder, isolated=manifest.isolated)

    return [job(*slot) for slot in planned.unfinished]


def run_jobs(jobs: Sequence[Job], at_once: int | None, done: int = 0) -> bool:
    """False if a signal stopped it. What has finished is on disk either way."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10240), most_files))
    workers = min(at_once or DEFAULT_JOBS, len(jobs))

    async def main() -> bool:
        with trial_progress(done + len(jobs), done) as advance:
            work = asyncio.create_task(_run_all(iter(jobs), workers, advance))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, work.cancel)
            await asyncio.wait([work])
        return not work.cancelled() and work.result() is None

    return uvloop.run(main())


async def _run_all(
    jobs: Iterator[Job], at_once: int, finished: Callable[[store.Trial], None]
) -> None:
    """When it is cancelled, or a job raises, the running agents are ended."""

    async def work() -> None:
        for job in jobs:
            finished(await job())

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_once):
                workers.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
