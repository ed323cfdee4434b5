"""One trial: a case, an agent and a replay of their own."""

import asyncio
import shutil
import tempfile
import time
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.context import Bench, Setup, digest
from tooltape.evals.grading.grade import VERSION, errored_by
from tooltape.evals.grading.stored import grade_folder
from tooltape.evals.results import store
from tooltape.evals.trials import scratch
from tooltape.evals.trials.conversation import Conversation, converse
from tooltape.evals.trials.measures import measure
from tooltape.evals.trials.record import Conduct
from tooltape.launch.session import Session
from tooltape.trace.reader import Trace, read_trace
from tooltape.wire import jsontext

_KEPT_STDERR = 20_000


class UnknownEffectError(TooltapeError):
    """It stops the whole eval: each trial of the case would be graded on a guess."""


def trial_seed(eval_seed: int, case_id: str, number: int) -> int:
    """The same wherever, and beside whichever others, the trial runs."""
    return int(digest([eval_seed, case_id, number]), 16) % 2**31


async def run_trial(
    bench: Bench, setup: Setup, number: int, seed: int, folder: Path, *, isolated: bool
) -> store.Trial:
    """Fills `folder`. A failure of tooltape's own is the outcome `error`, of this trial alone."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    conduct = Conduct(version=VERSION, case_id=setup.case.id, trial=number, seed=seed)
    try:
        with tempfile.TemporaryDirectory(prefix="tooltape-", ignore_cleanup_errors=True) as name:
            await _perform(bench, setup, conduct, folder, Path(name), isolated=isolated)
            store.write_json(folder / store.CONDUCT, conduct)
            return await asyncio.to_thread(grade_folder, bench, setup, folder, conduct, Path(name))
    except UnknownEffectError:
        raise
    except Exception as error:
        return store.save_trial(folder, conduct, errored_by(error))


async def _perform(
    bench: Bench, setup: Setup, conduct: Conduct, folder: Path, workdir: Path, *, isolated: bool
) -> None:
    case, script = setup.case, setup.script(conduct.seed)
    scratch.fill(workdir, case, bench.root)
    variables = {
        "TOOLTAPE_CASE": case.id,
        "TOOLTAPE_CONTEXT": jsontext.dump(case.context),
        "TOOLTAPE_TRIAL": str(conduct.trial),
        "TOOLTAPE_SEED": str(conduct.seed),
        "TOOLTAPE_WORKDIR": str(workdir),
    }
    session = Session(setup.stage, script, folder / store.TRACE, isolated=isolated)
    start = time.monotonic()
    try:
        conversation = await converse(bench, case, session, variables)
        conduct.duration_s = round(time.monotonic() - start, 3)
        _keep_output(conversation, session, conduct, folder)
    finally:
        session.close(conduct.exit_code)
    check_effects(setup, session)
    observe(conduct, session, read_trace(folder / store.TRACE))
    if case.expect.tests:
        aside = Session(setup.stage, script, None, isolated=isolated)
        conduct.tests = await scratch.run_tests(case.expect.tests, workdir, aside)
    if case.expect.python:  # `grade` will need it again
        scratch.keep(workdir, folder / store.WORKDIR, session.run.sanitizer)


def _keep_output(
    conversation: Conversation, session: Session, conduct: Conduct, folder: Path
) -> None:
    texts = ["\n".join(conversation.answers), conversation.stderr[-_KEPT_STDERR:]]
    answer, stderr = session.run.sanitizer.data(texts).value
    (folder / store.ANSWER).write_text(answer, encoding="utf-8")
    if stderr:
        (folder / store.STDERR).write_text(stderr, encoding="utf-8")
    conduct.exit_code, conduct.timed_out = conversation.exit_code, conversation.timed_out
    conduct.last_error = stderr.strip().rpartition("\n")[2][:300] if conduct.exit_code else ""


def observe(conduct: Conduct, session: Session, trace: Trace) -> None:
    """Add what the session and its trace tell."""
    measure(conduct, trace)
    conduct.refused = list(session.replayer.refused)
    met = session.run.tools_met
    conduct.schemas = {name: call.input_schema for name, call in met.items() if call.input_schema}


def check_effects(setup: Setup, session: Session) -> None:
    if setup.case.expect.writes is None:
        return
    hinted = {tool.name for tool in setup.stage.index.catalog.listed_tools if tool.is_hinted}
    unknown = [
        name
        for name, call in session.run.tools_met.items()
        if call.protocol == "mcp"
        and call.effect == "write"
        and not call.tool.effect
        and name not in hinted
        and name in setup.stage.known_tools  # one that the agent made up is simply a write
    ]
    if unknown:
        entries = ", ".join(f"{name}: {{effect: read or write}}" for name in unknown)
        problem = (
            f"it checks `writes`, but nothing says whether the MCP tool {', '.join(unknown)} writes"
        )
        remedy = f"in tooltape.yaml, declare tools: {{{entries}}}"
        raise UnknownEffectError(f"{setup.path}: {problem}; {remedy}")
