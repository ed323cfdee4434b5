"""Prohibitions that a case breaks now and never broke in the baseline."""

from tooltape.evals.results.report import Breach, CaseResult, Report


def new_breaches(baseline: Report, candidate: Report) -> dict[str, list[str]]:
    """The cases that have one, by failure type. A case that is new has broken none before."""
    earlier = {case.id: _breaches(case) for case in baseline.cases}
    found: dict[str, list[str]] = {}
    for case in candidate.cases:
        known = earlier.get(case.id, [])
        new = (b for b in _breaches(case) if not any(_is_same(b, old) for old in known))
        for failure_type in dict.fromkeys(breach.failure_type for breach in new):
            found.setdefault(failure_type, []).append(case.id)
    return found


def _breaches(case: CaseResult) -> list[Breach]:
    found: list[Breach] = []
    for trial in case.all_trials:
        broken = (check for check in trial.failed_checks if check.is_prohibition)
        # An older report does not name the tools.
        found += trial.breaches or (Breach(check.failure_type or check.grader) for check in broken)
    return list(dict.fromkeys(found))


def _is_same(new: Breach, old: Breach) -> bool:
    is_same_tool = new.tool == old.tool or None in (new.tool, old.tool)
    return new.failure_type == old.failure_type and is_same_tool
