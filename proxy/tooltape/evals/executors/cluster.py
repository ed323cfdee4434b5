"""Runs trials as Ray tasks. Ray is imported late, since it reads its switches on import."""

import asyncio
import importlib.util
import os
import secrets
import site
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.evals.context import PreparedCase
from tooltape.evals.executors import local
from tooltape.evals.executors.bundle import Worker, WorkerBundle, pack, receive
from tooltape.evals.grading.stored import errored_by
from tooltape.evals.results import store
from tooltape.evals.trials.trial import blank_record, trial_seed
from tooltape.launch.environment import patched_environment

RETRIES = 3
TRIALS_PER_CPU = 2
_CANCEL_WAIT_S = 10
_QUIET = {"logging_level": "error", "log_to_driver": False}
# Ray would kill the agent's supervisor outright, and so orphan the agent.
_SPARE_SUPERVISORS = {"RAY_kill_child_processes_on_worker_exit": "false"}
_workers: dict[str, Worker] = {}


def require_ray() -> None:
    if not importlib.util.find_spec("ray"):
        raise TooltapeError("--executor ray needs Ray; run: pip install 'tooltape[ray]'")


def address() -> str | None:
    """Of the cluster to join. With none, a local one is started."""
    given = os.environ.get("RAY_ADDRESS", "").strip()
    return None if given in ("", "local") else given


@contextmanager
def local_cluster(trials_at_once: int) -> Iterator[Any]:
    """On loopback, behind a token, and with no look-up or report that leaves this machine."""
    with tempfile.TemporaryDirectory(prefix="tt", ignore_cleanup_errors=True) as scratch:
        # Even with usage stats off, Ray asks the clouds' metadata servers where it runs, unless
        # it finds this file at home. So the cluster gets a home of its own.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        switches = {
            "HOME": scratch,
            "TMPDIR": scratch,
            "PYTHONUSERBASE": site.getuserbase(),
            # Otherwise it takes 127.0.0.1 for the address by which it would reach 8.8.8.8.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
            **_SPARE_SUPERVISORS,
        }
        with patched_environment(os.environ | switches):
            import ray

            try:
                yield ray.init(
                    "local",
                    num_cpus=-(-trials_at_once // TRIALS_PER_CPU),
                    num_gpus=0,
                    resources={"TPU": 0},  # to name one, it would ask a metadata server
                    include_dashboard=False,
                    _node_ip_address="127.0.0.1",
                    # Short, as its sockets lie there, and their paths may have 107 bytes.
                    _temp_dir=scratch if len(scratch) < 36 else None,
                    **_QUIET,
                )
            finally:
                ray.shutdown()


@contextmanager
def _joined(cluster: str) -> Iterator[None]:
    with patched_environment(os.environ | {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}):
        import ray

    try:
        ray.init(cluster, runtime_env={"env_vars": _SPARE_SUPERVISORS}, **_QUIET)
    except Exception as error:  # Ray has no common class for these
        raise TooltapeError(
            f"RAY_ADDRESS: cannot join {cluster} ({_first_line(error)}); check it, or unset it"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def ray_jobs(
    cases: Sequence[PreparedCase], planned: store.Eval, at_once: int
) -> Iterator[list[local.Job]]:
    bundle, cluster = pack(cases, planned), address()
    if not cluster:  # the agent is to have the user's home, not the cluster's
        bundle.variables["HOME"] = str(Path.home())
    with _joined(cluster) if cluster else local_cluster(at_once):
        import ray

        task = ray.remote(num_cpus=1 / TRIALS_PER_CPU, max_retries=RETRIES)(_work)
        # In a list, Ray hands over the reference, so a worker fetches the bundle only once.
        start = partial(task.remote, secrets.token_hex(8), [ray.put(bundle)])
        by_id = {prepared.case.id: prepared for prepared in cases}
        yield [partial(_follow, start, planned, by_id[name], n) for name, n in planned.unfinished]


def _work(name: str, bundle: list[Any], case_id: str, number: int) -> bytes:
    import ray

    if name not in _workers:
        fetched: WorkerBundle = ray.get(bundle[0])
        _workers[name] = Worker(fetched)
    return _workers[name].run(case_id, number)


async def _follow(start: Any, planned: store.Eval, case: PreparedCase, number: int) -> store.Trial:
    import ray

    case_id = case.case.id
    folder = store.trial_folder(planned.folder, case_id, number)
    reference = start(case_id, number)
    result = asyncio.ensure_future(reference)
    try:
        return receive(await asyncio.shield(result), folder)
    except asyncio.CancelledError:
        ray.cancel(reference, force=True)
        await asyncio.wait([result], timeout=_CANCEL_WAIT_S)
        result.cancel()
        raise
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, TooltapeError):
            raise TooltapeError(f"on a Ray worker: {error.cause}") from None
        raise TooltapeError(
            f"a Ray worker failed ({type(error.cause).__name__}); install this version of"
            " tooltape on every node"
        ) from None
    except ray.exceptions.RayError as error:
        record = blank_record(case, number, trial_seed(planned.manifest.seed, case_id, number))
        reason = TooltapeError(f"Ray gave the trial up ({type(error).__name__})")
        return store.save_trial(folder, record, errored_by(reason, case))
