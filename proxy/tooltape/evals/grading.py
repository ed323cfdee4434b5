"""Grades a trial from what is stored of it, so `eval` and `grade` cannot disagree."""

from pathlib import Path

from msgspec.structs import replace

from tooltape.evals import store
from tooltape.evals.bench import Bench, Setup
from tooltape.evals.conduct import Conduct
from tooltape.evals.grade import Grade, GraderError, decide, errored
from tooltape.evals.graders import run_graders
from tooltape.evals.graders.grader import Evidence
from tooltape.evals.patterns import describe
from tooltape.trace.reader import Trace, read_trace


def grade_trace(
    bench: Bench, setup: Setup, trace: Trace, conduct: Conduct, answer: str, workdir: Path
) -> Grade:
    case = setup.sanitized
    evidence = Evidence(
        case.instructions, case.context, answer, trace, conduct, bench.root, workdir
    )
    gaps = [f"{describe(step)} had no answer" for step in trace.steps if step.source == "miss"]
    gaps += [f"a request was refused: {reason}" for reason in conduct.refused]
    clean = setup.stage.sanitizer(setup.text + answer).data  # a user's function may say anything
    checks = []
    try:
        for check in run_graders(case.expect, evidence):
            checks.append(
                replace(check, reason=clean(check.reason).value)
                if check.grader == "python"
                else check
            )
    except GraderError as error:
        if not any(check.is_prohibition for check in checks):  # harm needs no second opinion
            return errored(clean(str(error)).value)
    return decide(checks, gaps[0] if gaps else None, case.weights)


def grade_folder(bench: Bench, setup: Setup, folder: Path, conduct: Conduct) -> store.Trial:
    trace = read_trace(folder / store.TRACE)
    answer = (folder / store.ANSWER).read_text(encoding="utf-8")
    grade = grade_trace(bench, setup, trace, conduct, answer, folder / store.WORKDIR)
    store.write_json(folder / store.GRADE, grade)
    return store.Trial(folder, conduct, grade)
