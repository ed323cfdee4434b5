"""Runs an eval's trials side by side in this process."""

import asyncio
import os
import resource
import signal
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import uvloop

from tooltape import garbage_collection
from tooltape.evals.context import PreparedCase
from tooltape.evals.executors.progress import trial_progress
from tooltape.evals.results import store
from tooltape.evals.trials.service.pool import FREE_JOB, POOL, ServicePool
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.launch.forking import FORK_SERVER, ForkServer

DEFAULT_JOBS = 2 * (os.cpu_count() or 1)  # agents mostly wait for a model
Job = Callable[[], Awaitable[store.Trial]]
_STOPPING = (signal.SIGINT, signal.SIGTERM)
_kept: list[tuple[asyncio.Runner, ServicePool]] = []


def jobs_for(cases: Sequence[PreparedCase], planned: store.Eval) -> list[Job]:
    by_id, manifest = {prepared.case.id: prepared for prepared in cases}, planned.manifest

    def job(case_id: str, number: int) -> Job:
        seed = trial_seed(manifest.seed, case_id, number)
        folder = store.trial_folder(planned.folder, case_id, number)
        return partial(run_trial, by_id[case_id], number, seed, folder, isolated=manifest.isolated)

    return [job(*slot) for slot in planned.unfinished]


@contextmanager
def kept_services() -> Iterator[tuple[asyncio.Runner, ServicePool]]:
    """Until the block ends, an agent that is a service lives on from one `run_jobs` to the next."""
    if _kept:
        yield _kept[0]
        return
    with (
        closing(ForkServer()) as server,
        asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner,
    ):
        runner.run(_use(server))
        _kept.append((runner, pool := ServicePool()))
        try:
            yield _kept[0]
        finally:
            _kept.clear()
            runner.run(pool.close())


async def _use(server: ForkServer) -> None:
    """A runner keeps its context from one `run` to the next."""
    FORK_SERVER.set(server)


def run_jobs(jobs: Sequence[Job], at_once: int | None, done: int = 0) -> bool:
    """False if a signal stopped it. What has finished is on disk either way."""
    garbage_collection.settle()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10240), most_files))
    workers = min(at_once or DEFAULT_JOBS, len(jobs))

    async def main(pool: ServicePool) -> bool:
        POOL.set(pool)
        pool.size, loop = workers, asyncio.get_running_loop()
        with trial_progress(done + len(jobs), done) as advance:
            work = asyncio.create_task(_run_all(iter(jobs), workers, advance))
            for number in _STOPPING:
                loop.add_signal_handler(number, work.cancel)
            await asyncio.wait([work])
        for number in _STOPPING:
            loop.remove_signal_handler(number)
        await pool.amend()
        return not work.cancelled() and work.result() is None

    with kept_services() as (runner, pool):
        return runner.run(main(pool))


async def _run_all(
    jobs: Iterator[Job], at_once: int, finished: Callable[[store.Trial], None]
) -> None:
    """When it is cancelled, or a job raises, the running agents are ended."""

    async def run(job: Job, is_free: asyncio.Event) -> None:
        FREE_JOB.set(is_free.set)
        finished(await job())
        is_free.set()

    async def work() -> None:
        for job in jobs:
            tasks.create_task(run(job, is_free := asyncio.Event()))
            await is_free.wait()

    try:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(at_once):
                tasks.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
