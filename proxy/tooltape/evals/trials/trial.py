"""One trial: a case, an agent and a replay of their own."""

import asyncio
import shutil
import tempfile
import time
from dataclasses import replace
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
from tooltape.session.replay import ReplaySession
from tooltape.trace.reader import Trace, read_trace
from tooltape.transports.replayer.server import Replayer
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
    case = prepared.case
    options = prepared.run_options(record.seed, folder / store.TRACE, isolated=isolated)
    scratch.fill(workdir, case, context.root)
    variables = {
        "TOOLTAPE_CASE": case.id,
        "TOOLTAPE_CONTEXT": jsontext.dump(case.context),
        "TOOLTAPE_TRIAL": str(record.trial),
        "TOOLTAPE_SEED": str(record.seed),
        "TOOLTAPE_WORKDIR": str(workdir),
    }
    session = ReplaySession(prepared.cassette_set, options)
    start = time.monotonic()
    try:
        conversation = await converse(context, case, Replayer(session), variables)
        record.duration_s = round(time.monotonic() - start, 3)
        _keep_output(conversation, session, record, folder)
    finally:
        session.close(record.exit_code)
    check_effects(prepared, session)
    observe(record, session, read_trace(folder / store.TRACE))
    if case.expect.tests:
        aside = ReplaySession(prepared.cassette_set, replace(options, trace=None))
        record.tests = await scratch.run_tests(case.expect.tests, workdir, Replayer(aside))
        for description in aside.internal_errors:
            raise TooltapeError(description)
    if case.expect.python:  # `grade` will need it again
        scratch.keep(workdir, folder / store.WORKDIR, session.sanitizer)


def _keep_output(
    conversation: Conversation, session: ReplaySession, record: TrialRecord, folder: Path
) -> None:
    texts = ["\n".join(conversation.answers), conversation.stderr[-_KEPT_STDERR:]]
    answer, stderr = session.sanitizer.data(texts).value
    (folder / store.ANSWER).write_text(answer, encoding="utf-8")
    if stderr:
        (folder / store.STDERR).write_text(stderr, encoding="utf-8")
    record.exit_code, record.timed_out = conversation.exit_code, conversation.timed_out
    record.last_error = stderr.strip().rpartition("\n")[2][:300] if record.exit_code else ""


def observe(record: TrialRecord, session: ReplaySession, trace: Trace) -> None:
    """Add what the session and its trace tell."""
    measure(record, trace)
    record.refused = list(session.refused)
    met = session.tools_met
    record.schemas = {name: call.input_schema for name, call in met.items() if call.input_schema}
    record.listed_reads = [t.name for t in session.run.catalog.listed_tools if t.effect == "read"]


def check_effects(prepared: PreparedCase, session: ReplaySession) -> None:
    if prepared.case.expect.writes is None:
        return
    listed = {tool.name: tool.is_hinted for tool in session.run.catalog.listed_tools}
    known = {*prepared.cassette_set.known_tools, *listed}  # one that the agent made up is a write
    writes = (c for c in session.tools_met.values() if c.protocol == "mcp" and c.effect == "write")
    unknown = [
        c.name for c in writes if c.name in known and not (c.tool.effect or listed.get(c.name))
    ]
    if unknown:
        entries = ", ".join(f"{name}: {{effect: read or write}}" for name in unknown)
        problem = (
            f"it checks `writes`, but nothing says whether the MCP tool {', '.join(unknown)} writes"
        )
        remedy = f"in tooltape.yaml, declare tools: {{{entries}}}"
        raise UnknownEffectError(f"{prepared.path}: {problem}; {remedy}")
