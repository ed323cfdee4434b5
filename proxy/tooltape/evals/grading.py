"""Grades a trial from what is stored of it, so `eval` and `grade` cannot disagree."""

from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from tooltape.evals import store
from tooltape.evals.bench import Bench, Setup
from tooltape.evals.conduct import Conduct
from tooltape.evals.grade import Check, Grade, GraderError, decide, errored
from tooltape.evals.graders import run_graders
from tooltape.evals.graders.grader import Evidence
from tooltape.evals.graders.members import Splitter
from tooltape.evals.patterns import describe
from tooltape.tools.catalog import Catalog
from tooltape.trace.reader import Trace, read_trace
from tooltape.wire import urls
from tooltape.wire.message import Request


def evidence_of(
    bench: Bench, setup: Setup, trace: Trace, conduct: Conduct, answer: str, workdir: Path
) -> Evidence:
    case = setup.sanitized
    clean = setup.stage.sanitizer(setup.text + answer).data
    return Evidence(
        case.instructions,
        case.context,
        answer,
        trace,
        conduct,
        bench.root,
        workdir,
        sanitize=lambda value: clean(value).value,
        splitter=_splitter(setup),
        judge=bench.settings.judge,
    )


def grade_trace(
    bench: Bench, setup: Setup, trace: Trace, conduct: Conduct, answer: str, workdir: Path
) -> Grade:
    case = setup.sanitized
    evidence = evidence_of(bench, setup, trace, conduct, answer, workdir)
    gaps = [f"{describe(step)} had no answer" for step in trace.steps if step.source == "miss"]
    gaps += [f"a request was refused: {reason}" for reason in conduct.refused]
    checks: list[Check] = []
    try:
        checks.extend(run_graders(case.expect, evidence))
    except GraderError as error:
        if not any(check.is_prohibition for check in checks):  # harm needs no second opinion
            return replace(errored(evidence.sanitize(str(error))), checks=checks)
    return decide(checks, gaps[0] if gaps else None, case.weights)


def _splitter(setup: Setup) -> Splitter:
    catalog = setup.stage.index.catalog
    effects = {tool.name: tool.effect for tool in catalog.listed_tools}
    effects |= {name: t.effect for name, t in setup.stage.settings.tools.items() if t.effect}
    reads = {name for name, effect in effects.items() if effect == "read"}
    return Splitter(reads, cache(partial(_is_graphql, catalog)))


def _is_graphql(catalog: Catalog, url: str) -> bool:
    """A step does not name its protocol, so see how a query to its URL would be read."""
    if not url:
        return False
    origin, target = urls.split_url(url.partition("?")[0])
    headers = (("Content-Type", "application/json"),)
    query = Request(
        method="POST", origin=origin, target=target, headers=headers, body=b'{"query": "{a}"}'
    )
    return catalog.read(query).protocol == "graphql"


def grade_folder(
    bench: Bench, setup: Setup, folder: Path, conduct: Conduct, workdir: Path | None = None
) -> store.Trial:
    """Without the scratch folder itself, its stored copy stands for it."""
    trace = read_trace(folder / store.TRACE)
    answer = (folder / store.ANSWER).read_text(encoding="utf-8")
    grade = grade_trace(bench, setup, trace, conduct, answer, workdir or folder / store.WORKDIR)
    store.write_json(folder / store.GRADE, grade)
    return store.Trial(folder, conduct, grade)
