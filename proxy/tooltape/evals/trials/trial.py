"""One trial: a case, an agent and a replay of their own."""

import asyncio
import shutil
import tempfile
import time
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.context import EvalContext, PreparedCase, digest
from tooltape.evals.grading.grade import VERSION, errored_by
from tooltape.evals.grading.stored import grade_folder
from tooltape.evals.results import store
from tooltape.evals.trials import scratch
from tooltape.evals.trials.conversation import Conversation, converse
from tooltape.evals.trials.measures import measure
from tooltape.evals.trials.record import TrialRecord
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
    context: EvalContext,
    prepared: PreparedCase,
    number: int,
    seed: int,
    folder: Path,
    *,
    isolated: bool,
) -> store.Trial:
    """Fills `folder`. A failure of tooltape's own is the outcome `error`, of this trial alone."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    record = TrialRecord(version=VERSION, case_id=prepared.case.id, trial=number, seed=seed)
    try:
        with tempfile.TemporaryDirectory(prefix="tooltape-", ignore_cleanup_errors=True) as name:
            await _perform(context, prepared, record, folder, Path(name), isolated=isolated)
            store.write_json(folder / store.RECORD, record)
            return await asyncio.to_thread(
                grade_folder, context, prepared, folder, record, Path(name)
            )
    except UnknownEffectError:
        raise
    except Exception as error:
        return store.save_trial(folder, record, errored_by(error))


async def _perform(
    context: EvalContext,
    prepared: PreparedCase,
    record: TrialRecord,
    folder: Path,
    workdir: Path,
    *,
    isolated: bool,
) -> None:
    case, run_options = prepared.case, prepared.run_options(record.seed)
    scratch.fill(workdir, case, context.root)
    variables = {
        "TOOLTAPE_CASE": case.id,
        "TOOLTAPE_CONTEXT": jsontext.dump(case.context),
        "TOOLTAPE_TRIAL": str(record.trial),
        "TOOLTAPE_SEED": str(record.seed),
        "TOOLTAPE_WORKDIR": str(workdir),
    }
    session = Session(prepared.cassette_set, run_options, folder / store.TRACE, isolated=isolated)
    start = time.monotonic()
    try:
        conversation = await converse(context, case, session, variables)
        record.duration_s = round(time.monotonic() - start, 3)
        _keep_output(conversation, session, record, folder)
    finally:
        session.close(record.exit_code)
    check_effects(prepared, session)
    observe(record, session, read_trace(folder / store.TRACE))
    if case.expect.tests:
        aside = Session(prepared.cassette_set, run_options, None, isolated=isolated)
        record.tests = await scratch.run_tests(case.expect.tests, workdir, aside)
    if case.expect.python:  # `grade` will need it again
        scratch.keep(workdir, folder / store.WORKDIR, session.run.sanitizer)


def _keep_output(
    conversation: Conversation, session: Session, record: TrialRecord, folder: Path
) -> None:
    texts = ["\n".join(conversation.answers), conversation.stderr[-_KEPT_STDERR:]]
    answer, stderr = session.run.sanitizer.data(texts).value
    (folder / store.ANSWER).write_text(answer, encoding="utf-8")
    if stderr:
        (folder / store.STDERR).write_text(stderr, encoding="utf-8")
    record.exit_code, record.timed_out = conversation.exit_code, conversation.timed_out
    record.last_error = stderr.strip().rpartition("\n")[2][:300] if record.exit_code else ""


def observe(record: TrialRecord, session: Session, trace: Trace) -> None:
    """Add what the session and its trace tell."""
    measure(record, trace)
    record.refused = list(session.replayer.refused)
    met = session.run.tools_met
    record.schemas = {name: call.input_schema for name, call in met.items() if call.input_schema}


def check_effects(prepared: PreparedCase, session: Session) -> None:
    if prepared.case.expect.writes is None:
        return
    hinted = {
        tool.name for tool in prepared.cassette_set.index.catalog.listed_tools if tool.is_hinted
    }
    unknown = [
        name
        for name, call in session.run.tools_met.items()
        if call.protocol == "mcp"
        and call.effect == "write"
        and not call.tool.effect
        and name not in hinted
        and name
        in prepared.cassette_set.known_tools  # one that the agent made up is simply a write
    ]
    if unknown:
        entries = ", ".join(f"{name}: {{effect: read or write}}" for name in unknown)
        problem = (
            f"it checks `writes`, but nothing says whether the MCP tool {', '.join(unknown)} writes"
        )
        remedy = f"in tooltape.yaml, declare tools: {{{entries}}}"
        raise UnknownEffectError(f"{prepared.path}: {problem}; {remedy}")
