"""An eval from its plan to its last trial, and the grading of a stored one again."""

import shlex
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import Case, CaseFile, load_case
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.executors import cluster, local
from tooltape.evals.gate.collapse import more_trials
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.grading.stored import grade_folder
from tooltape.evals.results import store
from tooltape.evals.results.folder import add_trials, new_id
from tooltape.evals.results.report import Report
from tooltape.sanitize.clean import Clean
from tooltape.session import clock
from tooltape.text import counted, say


def plan(
    cases: Sequence[PreparedCase],
    trials: int,
    seed: int,
    *,
    isolated: bool,
    shard: store.Shard = None,
    only_trial: int | None = None,
    config: Path | None = None,
) -> Clean[store.Manifest]:
    context, started_at = cases[0].context, clock.now()
    context.check_restarts([rule for case in cases for rule in case.rules])
    if only_trial is not None and len(cases) > 1:
        raise TooltapeError(f"--trial repeats a trial of one case, not of {len(cases)}; name one")
    manifest = partial(
        store.Manifest,
        version=VERSION,
        id=new_id(started_at) + ("" if only_trial is None else f"-trial-{only_trial}"),
        started_at=started_at,
        seed=seed,
        trials=trials if only_trial is None else only_trial + 1,
        only_trial=only_trial,
        config=str(config) if config else None,
        agent_version=context.settings.agent.version or _git_version(context.root),
        handlers_hash=handlers.code.digest
        if (handlers := cases[0].cassette_set.handlers)
        else None,
        isolated=isolated and bool(context.command),
        shard=shard,
        cases=[case.planned() for case in cases],
    )
    named = shlex.join(context.command) or context.settings.agent.url
    command = cases[0].cassette_set.sanitizer().data(named)
    if command.value != named:
        manifest = partial(
            manifest, sanitized_command="given" if context.given_command else "from_settings"
        )
    return command.map(lambda command: manifest(agent_command=command))


def _git_version(root: Path) -> str | None:
    with suppress(OSError):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--tags"]
        found = subprocess.run(command, capture_output=True, text=True, check=False)
        return found.stdout.strip() or None
    return None


def run_trials(
    cases: Sequence[PreparedCase], planned: store.Eval, jobs: int | None, *, on_ray: bool = False
) -> bool:
    """Those that are unfinished. False if a signal stopped it."""
    if planned.manifest.later_versions:
        say(["the git checkout has changed since the eval began; the report names each version"])
    if done := sum(map(len, planned.trials.values())):
        say([f"resuming {planned.folder}, which has {counted(done, 'finished trial')}"])
    return _run_unfinished(cases, planned, jobs, on_ray)


def confirm_collapses(
    cases: Sequence[PreparedCase],
    folder: Path,
    gated: Callable[[Path], Clean[Report]],
    jobs: int | None,
    *,
    on_ray: bool = False,
) -> bool:
    """Runs more trials while the verdict hangs on them. False if a signal stopped it."""
    while more := more_trials(gated(folder).value):
        say(
            f"{name} stopped passing; running {counted(n, 'more trial')}"
            for name, n in more.items()
        )
        if not _run_unfinished(cases, add_trials(folder, more), jobs, on_ray):
            return False
    return True


def _run_unfinished(
    cases: Sequence[PreparedCase], planned: store.Eval, jobs: int | None, on_ray: bool
) -> bool:
    done = sum(map(len, planned.trials.values()))
    wanted, waiting = jobs or cases[0].context.settings.eval.jobs, len(planned.unfinished)
    if not (on_ray and waiting):
        return local.run_jobs(local.jobs_for(cases, planned), wanted, done)
    # A cluster queues what it has no room for, and may grow to meet it.
    at_once = min(waiting, wanted or (waiting if cluster.address() else local.DEFAULT_JOBS))
    with cluster.ray_jobs(cases, planned, at_once) as ray_jobs:
        return local.run_jobs(ray_jobs, at_once, done)


def regrade(context: EvalContext, stored: Clean[store.Eval]) -> None:
    """By each case's file as it is today, or by its stored copy if the file is gone."""
    cases = {case.id: _prepare_again(context, case) for case in stored.value.manifest.cases}
    for case_id, trials in stored.value.trials.items():
        for trial in trials:
            if (trial.folder / store.ANSWER).is_file():  # else tooltape failed to run it
                grade_folder(cases[case_id], trial.folder)
    planned = [replace(case.planned(), id=case_id) for case_id, case in cases.items()]
    manifest = stored.map(lambda stored: replace(stored.manifest, cases=planned))
    store.write_json(stored.value.folder / store.MANIFEST, manifest)


def _prepare_again(context: EvalContext, planned: store.PlannedCase) -> PreparedCase:
    path = context.root / planned.path
    if path.is_file():
        return context.prepare(load_case(path))
    try:
        return context.prepare(CaseFile(path, Case.model_validate(planned.case)))
    except TooltapeError as error:
        raise TooltapeError(f"{error}. If the project is elsewhere, give --config") from error
