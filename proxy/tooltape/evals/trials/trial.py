"""One trial: a case, an agent and a replay of their own."""

import asyncio
import shutil
import tempfile
from functools import partial
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.errors import TooltapeError
from tooltape.evals.context import PreparedCase, digest
from tooltape.evals.effects import unknown_effects
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.grading.stored import errored_by, grade_folder
from tooltape.evals.grading.turns import lines_in
from tooltape.evals.results import store
from tooltape.evals.trials import scratch
from tooltape.evals.trials.command_driver import CommandDriver
from tooltape.evals.trials.conversation import Conversation, converse
from tooltape.evals.trials.crash_line import crash_line
from tooltape.evals.trials.measures import observed
from tooltape.evals.trials.record import TrialRecord, TurnRecord
from tooltape.evals.trials.service.driver import ServiceDriver
from tooltape.evals.trials.service.process import ServiceStartError
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file
from tooltape.session.replay import ReplaySession
from tooltape.trace.reader import read_trace
from tooltape.transports.replayer.server import Replayer

_KEPT_STDERR = 20_000


class UnknownEffectError(TooltapeError):
    """A tool of unknown effect. It stops the eval, whose trials would be graded on a guess."""


def trial_seed(eval_seed: int, case_id: str, number: int) -> int:
    """The same wherever, and beside whichever others, the trial runs."""
    return int(digest([eval_seed, case_id, number]), 16) % 2**31


def blank_record(prepared: PreparedCase, number: int, seed: int) -> Clean[TrialRecord]:
    blank = partial(TrialRecord, version=VERSION, trial=number, seed=seed)
    return prepared.sanitized.map(lambda case: blank(case_id=case.id))


async def run_trial(
    prepared: PreparedCase, number: int, seed: int, folder: Path, *, isolated: bool
) -> store.Trial:
    """Fills `folder`. A failure of tooltape's own is the outcome `error`, of this trial alone."""
    shutil.rmtree(folder, ignore_errors=True)
    record, expect = blank_record(prepared, number, seed), prepared.case.expect
    try:
        with tempfile.TemporaryDirectory(prefix="tooltape-", ignore_cleanup_errors=True) as name:
            scratch.fill(workdir := Path(name), prepared.case, prepared.context.root)
            options = prepared.run_options(seed, folder / store.TRACE, isolated=isolated)
            session = ReplaySession(prepared.cassette_set, options)
            service: ServiceDriver | None = None
            try:
                if prepared.context.settings.agent.url:
                    service = ServiceDriver(prepared, session, number, workdir)
                    async with service.attached(folder):
                        conversation = await converse(prepared, service, session)
                else:
                    driver = CommandDriver(prepared, Replayer(session), number, workdir)
                    conversation = await converse(prepared, driver, session)
                record = _keep_output(conversation, session, record.value, folder)
                record = record.map(service.noted) if service else record
            finally:
                session.close(record.value.exit_code)
            check_effects(prepared, session)
            record = record.map(partial(observed, session, read_trace(folder / store.TRACE)))
            if expect.tests:
                options = prepared.run_options(seed, None, isolated=isolated)
                aside = Replayer(ReplaySession(prepared.cassette_set, options))
                tests = await scratch.run_tests(expect.tests, workdir, aside, session.sanitizer)
                record = tests.map(lambda tests: replace(record.value, tests=tests))
            if expect.functions:  # `grade` will need it again
                scratch.keep(workdir, folder / store.WORKDIR, session.sanitizer)
            store.write_json(folder / store.RECORD, record)
            return await asyncio.to_thread(grade_folder, prepared, folder, workdir)
    except (UnknownEffectError, ServiceStartError):
        raise
    except Exception as error:
        return store.save_trial(folder, record, errored_by(error, prepared))


def _keep_output(
    conversation: Conversation, session: ReplaySession, record: TrialRecord, folder: Path
) -> Clean[TrialRecord]:
    texts = [*conversation.answers, *conversation.before_crash, conversation.stderr[-_KEPT_STDERR:]]
    turns = len(conversation.answers)
    clean = session.sanitizer.data(list(map(session.expiries.in_text, texts)))
    write_file(folder / store.ANSWER, clean.map(lambda texts: "\n".join(texts[:turns])))
    lines = map(lines_in, clean.value[:turns])
    before_crash = (said or UNSET for said in clean.value[turns:-1])
    record.turns = list(map(TurnRecord, lines, conversation.durations_s, before_crash))
    if (stderr := clean.map(lambda texts: str(texts[-1]))).value:
        write_file(folder / store.STDERR, stderr)
    if (customer := conversation.customer) and (result := customer.result()):
        record.customer, record.conversation = result, customer.turns().value
    code = record.exit_code = conversation.exit_code
    record.timed_out, record.duration_s = conversation.timed_out, conversation.duration_s
    last_line = stderr.map(lambda text: crash_line(text)[:300] if code else "")
    return last_line.map(lambda line: replace(record, last_error=line))


def check_effects(prepared: PreparedCase, session: ReplaySession) -> None:
    if all(part.writes is None for part in prepared.case.expect.parts):
        return
    known, traced = prepared.cassette_set.known_tools, session.run.index.traced
    unknown = unknown_effects(session.tools_met.values(), session.run.catalog, known, traced)
    if unknown:
        entries = ", ".join(f"{name}: {{effect: read or write}}" for name in unknown)
        tools = f"{'traced' if traced.keys() & unknown else 'MCP'} tool {', '.join(unknown)}"
        problem = f"it checks `writes`, but nothing says whether the {tools} writes"
        remedy = f"in tooltape.yaml, declare tools: {{{entries}}}"
        raise UnknownEffectError(f"{prepared.path}: {problem}; {remedy}")
