"""Grades a trial from what is stored of it, so `eval` and `grade` cannot disagree."""

from pathlib import Path

from msgspec.structs import replace

from tooltape.evals.cases.patterns import describe
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.grading.grade import Check, Grade, GraderError, decide, errored, errored_by
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.graders import run_graders
from tooltape.evals.grading.members import Splitter
from tooltape.evals.results import store
from tooltape.evals.trials.record import TrialRecord
from tooltape.trace.reader import Trace, read_trace


def evidence_of(
    context: EvalContext,
    prepared: PreparedCase,
    trace: Trace,
    record: TrialRecord,
    answer: str,
    workdir: Path,
) -> Evidence:
    case = prepared.sanitized
    clean = prepared.cassette_set.sanitizer(prepared.text + answer).data
    return Evidence(
        case.instructions,
        case.context,
        answer,
        trace,
        record,
        context.root,
        workdir,
        sanitize=lambda value: clean(value).value,
        splitter=Splitter.of(prepared.cassette_set.index.catalog, record.listed_reads),
        judge=context.settings.judge,
    )


def grade_trace(
    context: EvalContext,
    prepared: PreparedCase,
    trace: Trace,
    record: TrialRecord,
    answer: str,
    workdir: Path,
) -> Grade:
    for description in trace.summary.internal_errors or ():  # so the trace cannot be trusted
        return errored(description)
    case = prepared.sanitized
    evidence = evidence_of(context, prepared, trace, record, answer, workdir)
    gaps = [f"{describe(step)} had no answer" for step in trace.steps if step.source == "miss"]
    gaps += [f"a request was refused: {reason}" for reason in record.refused]
    checks: list[Check] = []
    try:
        checks.extend(run_graders(case.expect, evidence))
    except GraderError as error:
        if not any(check.is_prohibition for check in checks):  # harm needs no second opinion
            return replace(errored(evidence.sanitize(str(error))), checks=checks)
    return decide(checks, gaps[0] if gaps else None, case.weights)


def grade_folder(
    context: EvalContext,
    prepared: PreparedCase,
    folder: Path,
    record: TrialRecord,
    workdir: Path | None = None,
) -> store.Trial:
    """Without the scratch folder itself, its stored copy stands for it."""
    try:
        trace = read_trace(folder / store.TRACE)
        answer = (folder / store.ANSWER).read_text(encoding="utf-8")
        grade = grade_trace(
            context, prepared, trace, record, answer, workdir or folder / store.WORKDIR
        )
    except Exception as error:  # of this trial alone
        grade = errored_by(error)
    store.write_json(folder / store.GRADE, grade)
    return store.Trial(folder, record, grade)
