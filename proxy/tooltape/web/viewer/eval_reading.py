"""An eval's results for a page: from its report, or, until it has one, from its finished trials."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Final

import msgspec

from tooltape.errors import TooltapeError
from tooltape.evals.results import reporting, store
from tooltape.evals.results.report import JSON, CaseResult, Gate, Report, TrialResult
from tooltape.report.html.eval_page import with_traces_read
from tooltape.trace.reader import read_trace
from tooltape.web.viewer.eval_headline import (
    Headline,
    eval_id,
    finished_trials,
    folder_of,
    headline,
    read,
)
from tooltape.web.viewer.file_versions import Version, version_of

NEW_TRIALS_A_PAGE: Final = 200
"""Without a report, a request reads this many more trials. The page then asks again."""
_MOST_PROBLEMS: Final = 5

Slot = tuple[str, int]


class _ShownKeys(msgspec.Struct):
    description: str | None = None
    instruction: str | None = None
    turns: list[str] | None = None
    user: dict[str, Any] | None = None


@dataclass
class OpenEval:
    """What could be read of an eval."""

    folder: Path
    headline: Headline
    plan: store.Manifest | None
    report: Report
    """Without `has_verdict`, its gate means nothing."""
    problems: list[str] = field(default_factory=list)
    unread: int = 0

    @property
    def has_verdict(self) -> bool:
        return self.headline.summary is not None

    @cached_property
    def planned(self) -> dict[str, dict[str, Any]]:
        """The keys of each case. One whose keys are damaged has none, and adds to `problems`."""
        found, damaged = {}, []
        for case in self.plan.cases if self.plan else ():
            try:
                msgspec.convert(case.case, _ShownKeys)
                found[case.id] = case.case
            except msgspec.ValidationError as error:
                damaged.append(f"{store.MANIFEST} is damaged in the case {case.id} ({error}).")
        self.problems.extend(damaged[:_MOST_PROBLEMS])
        return found


def open_eval(path: Path, first: str | None = None) -> OpenEval:
    """`first` is the case whose trials are wanted most."""
    folder, top = folder_of(path), headline(path)
    problems = list(top.problems)
    plan = read(folder / store.MANIFEST, store.Manifest, problems)
    report = read(folder / JSON, Report, problems) if top.summary else None
    if report:
        return OpenEval(folder, top, plan, report, _distinct(problems))
    if not plan:
        raise TooltapeError(" ".join(_distinct(problems)) or "This eval is gone.")
    if top.summary:  # its report is damaged further down
        top = Headline(top.id, top.started_at, "unjudged", top.finished, top.planned, top.stamps)
    results, unread = _finished(folder, plan, first)
    damaged = [result for result in results.values() if isinstance(result, str)]
    problems = _distinct(problems) + damaged[:_MOST_PROBLEMS]
    if more := len(damaged[_MOST_PROBLEMS:]):
        problems.append(f"{more:,} more trials are damaged.")
    return OpenEval(folder, top, plan, _so_far(plan, top, results), problems, unread)


def _distinct(problems: list[str]) -> list[str]:
    return list(dict.fromkeys(problems))


def load_trial(folder: Path, case_id: str, number: int) -> store.Trial | str:
    """The trial, or what is wrong with it."""
    try:
        return store.load_trial(store.trial_folder(folder, case_id, number))
    except (FileNotFoundError, NotADirectoryError):
        problem = "its files are not beside the report"
    except OSError as error:
        problem = str(error.strerror)
    except (TooltapeError, ValueError) as error:
        problem = str(error).replace(f"{folder}/", "")
    return f"Trial {number} of {case_id}: {problem}."


@lru_cache(8)
def _known(_folder: Path, _eval_id: str) -> dict[Slot, tuple[int, TrialResult | str]]:
    """The trials that earlier requests read, each with the time of its grade."""
    return {}


def _finished(
    folder: Path, plan: store.Manifest, first: str | None
) -> tuple[dict[Slot, TrialResult | str], int]:
    known, graded = _known(folder, plan.id), finished_trials(folder, plan)
    new = [slot for slot, time in graded.items() if slot not in known or known[slot][0] != time]
    new.sort(key=lambda slot: slot[0] != first)
    for slot in new[:NEW_TRIALS_A_PAGE]:
        trial = load_trial(folder, *slot)
        result = trial if isinstance(trial, str) else reporting.trial_result(trial)
        known[slot] = graded[slot], result
    return {slot: known[slot][1] for slot in graded if slot in known}, len(new[NEW_TRIALS_A_PAGE:])


def _so_far(plan: store.Manifest, top: Headline, results: dict[Slot, TrialResult | str]) -> Report:
    cases = {
        c.id: CaseResult(id=c.id, path=c.path, digest=c.digest, tags=c.tags, passed=0, trials=[])
        for c in plan.cases
    }
    for case_id, number in store.planned_trials(plan):
        result = results.get((case_id, number))
        if not (case := cases.get(case_id)):
            continue
        if not isinstance(result, TrialResult):
            case.unfinished += 1
        elif number < plan.trials:
            case.trials.append(result)
            case.passed += result.outcome == "pass"
        else:
            case.extra_trials.append(result)
    listed = list(cases.values())
    return Report(
        version=plan.version,
        id=plan.id,
        started_at=plan.started_at,
        seed=plan.seed,
        trials_per_case=plan.trials,
        gate=Gate(verdict="block", reasons=[]),
        summary=reporting.summarize(listed),
        stamps=top.stamps,
        failures_by_type=reporting.failures_by_type(listed),
        cases=listed,
    )


def with_tools_and_sources(opened: OpenEval) -> Report:
    """For an earlier release's report, every trace is read, once."""
    known = _calls(opened.folder, version_of(opened.folder / JSON))

    def fill(case_id: str, result: TrialResult) -> TrialResult:
        if (slot := (case_id, result.trial)) not in known:
            with suppress(TooltapeError, OSError, ValueError):
                steps = read_trace(store.trial_folder(opened.folder, *slot) / store.TRACE).steps
                known[slot] = reporting.with_calls(result, steps)
        return known.get(slot, result)

    return with_traces_read(opened.report, fill)


@lru_cache(8)
def _calls(_folder: Path, _of_report: Version) -> dict[Slot, TrialResult]:
    return {}


def find_baseline(opened: OpenEval) -> Path | None:
    """Among the folders beside this one."""
    if not (comparison := opened.report.comparison):
        return None
    with suppress(OSError):  # the root may be the eval itself
        for folder in sorted(opened.folder.parent.iterdir()):
            with suppress(TooltapeError, OSError):
                is_other = folder != opened.folder and folder.is_dir()
                if is_other and eval_id(folder) == comparison.baseline_id:
                    return folder
    return None
