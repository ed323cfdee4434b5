"""Grades a trial from what is stored of it, so `eval` and `grade` cannot disagree."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tooltape.diagnostics import describe_bug
from tooltape.errors import TooltapeError
from tooltape.evals.cases.patterns import describe
from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.grade import Check, Grade, GraderError, decide, errored
from tooltape.evals.grading.grader import ANSWER_CUT, LONGEST_ANSWER_BYTES, Evidence
from tooltape.evals.grading.graders import run_graders
from tooltape.evals.grading.members import Splitter
from tooltape.evals.results import store
from tooltape.evals.trials.record import TrialRecord
from tooltape.sanitize.clean import Clean, already_clean
from tooltape.trace.reader import Trace, read_trace


def evidence_of(
    prepared: PreparedCase, trace: Trace, record: TrialRecord, answer: str, workdir: Path
) -> Evidence:
    case, context = prepared.sanitized.value, prepared.context
    clean = prepared.cassette_set.sanitizer(prepared.text + answer).data
    return Evidence(
        [turn.message for turn in record.conversation] if record.customer else case.instructions,
        case.context,
        answer,
        trace,
        record,
        context.root,
        workdir,
        sanitize=lambda value: clean(value).value,
        spellings=lambda phrase: [phrase, *prepared.spellings.get(phrase, ())],
        splitter=Splitter.of(prepared.cassette_set.index.catalog, record.listed_reads),
        judge=context.settings.judge,
    )


def grade_trace(
    prepared: PreparedCase,
    trace: Trace,
    record: TrialRecord,
    answer: str,
    workdir: Path,
    **more: Any,
) -> Grade:
    """`more` are further fields of the evidence."""
    for description in trace.summary.internal_errors or ():  # so the trace cannot be trusted
        return errored(description)
    case = prepared.sanitized.value
    evidence = dataclasses.replace(evidence_of(prepared, trace, record, answer, workdir), **more)
    gaps = [f"{describe(step)} had no answer" for step in trace.steps if step.source == "miss"]
    gaps += [f"a request was refused: {reason}" for reason in record.refused]
    checks: list[Check] = []
    cut_short = record.customer and record.customer.problem
    expect = case.expect.model_copy(update={"rubric": []}) if cut_short else case.expect
    try:
        checks.extend(run_graders(expect, evidence))
    except GraderError as error:
        if not any(check.is_prohibition for check in checks):  # harm needs no second opinion
            return replace(errored(cut_short or evidence.sanitize(str(error))), checks=checks)
    if cut_short:  # what the agent left undone is not its fault
        checks = [check for check in checks if check.passed or check.is_prohibition]
        if all(check.passed for check in checks):
            return replace(errored(cut_short), checks=checks)
    grade = decide(checks, gaps[0] if gaps else None, case.weights)
    if grade.outcome == "pass" and record.stray_writes:
        reason = f"{', '.join(record.stray_writes)} was held back after this trial, and may be its"
        reason += " write; pass `traceparent` on, or raise agent.quiet"
        return replace(grade, outcome="inconclusive", failure_type="late_write", reason=reason)
    if grade.outcome != "pass" and record.customer and record.customer.ended == "max_turns":
        grade.reason += "; the customer was stopped at max_turns"  # it may have gone in circles
    said = [answer, *(turn.before_crash or "" for turn in record.turns)]
    if grade.outcome == "pass" and any(ANSWER_CUT in text for text in said):
        problem = f"the agent printed over {LONGEST_ANSWER_BYTES >> 20} MiB, too much to check"
        return replace(errored(f"{problem}; send its logs to stderr"), checks=checks)
    return grade


def errored_by(error: Exception, prepared: PreparedCase) -> Clean[Grade]:
    if not isinstance(error, TooltapeError | OSError):
        return already_clean(errored(describe_bug(error)))
    reason = str(error).encode(errors="replace").decode()  # a file's name may be no Unicode
    return prepared.cassette_set.sanitizer(prepared.text).data(reason).map(errored)


def grade_folder(prepared: PreparedCase, folder: Path, workdir: Path | None = None) -> store.Trial:
    """Without the scratch folder itself, its stored copy stands for it."""
    record = store.read_json(folder / store.RECORD, TrialRecord)
    try:
        trace, work = read_trace(folder / store.TRACE), workdir or folder / store.WORKDIR
        answer = (folder / store.ANSWER).read_text(encoding="utf-8")
        more = _between_gradings(prepared, folder, workdir)
        grade = record.map(lambda r: grade_trace(prepared, trace, r, answer, work, **more))
    except Exception as error:  # of this trial alone
        grade = errored_by(error, prepared)
    store.write_json(folder / store.GRADE, grade)
    return store.Trial(folder, record.value, grade.value)


def _between_gradings(prepared: PreparedCase, folder: Path, workdir: Path | None) -> dict[str, Any]:
    if workdir:
        is_exact = not prepared.case.expect.functions or _is_copied(workdir, folder / store.WORKDIR)
        return {"is_copy_exact": is_exact}
    with suppress(TooltapeError, OSError):  # a damaged grade is simply made anew
        return {"stored_checks": store.read_json(folder / store.GRADE, Grade).value.checks}
    return {}


def _is_copied(workdir: Path, copy: Path) -> bool:
    for path in workdir.rglob("*"):
        twin = copy / path.relative_to(workdir)
        if not (twin.is_dir() if path.is_dir() else twin.is_file() and _is_equal(path, twin)):
            return False
    return True


def _is_equal(path: Path, twin: Path) -> bool:
    return path.stat().st_size == twin.stat().st_size and path.read_bytes() == twin.read_bytes()
