"""Which cases and trials an address asks for. scripts/eval.js does the same in report.html.

A trial is shown if it, or its case, has the value of each filter and every word of the search.
A case is shown if one of its trials is; one with no trials yet is matched by itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Final, get_args

from tooltape.evals.results.report import CaseResult, Report, TrialResult
from tooltape.text import printable
from tooltape.trace.step import Source

FILTERS: Final = {
    "outcome": "Outcome",
    "failure": "Failure type",
    "tag": "Tag",
    "tool": "Tool",
    "source": "Answer source",
    "finding": "Named by",
}
Facts = dict[str, list[str]]
"""The values for each filter, and under `q` the text that is searched."""


def trial_facts(trial: TrialResult) -> Facts:
    failure = [] if trial.outcome == "pass" else [trial.failure_type or trial.outcome]
    tools = trial.tools or []
    reasons = dict.fromkeys([trial.reason, *(check.reason for check in trial.failed_checks)])
    return {
        "outcome": [trial.outcome],
        "failure": failure,
        "tool": tools,
        "source": trial.sources or [],
        "q": [*failure, *(reason[:2000] for reason in reasons)],
    }


def messages_of(keys: Mapping[str, Any]) -> list[str]:
    """What a case has the user say."""
    return [str(text or "") for text in (keys.get("instruction"), *(keys.get("turns") or ()))]


class Finder:
    """The cases of one report, as its filters see them."""

    def __init__(self, report: Report, planned: Mapping[str, Mapping[str, Any]]) -> None:
        self._report, self._planned = report, planned
        named = [(found.rule, found.cases) for found in (*report.gate.reasons, *report.warnings)]
        if moved := report.comparison:
            named.append(("worse", [change.id for change in moved.worse]))
            named.append(("better", [change.id for change in moved.better]))
        self._findings: Facts = {}
        for name, ids in named:
            for case_id in ids:
                self._findings.setdefault(case_id, []).append(name)

    def case_facts(self, case: CaseResult) -> Facts:
        keys = self._planned.get(case.id, {})
        texts = [case.id, *case.tags, keys.get("description") or "", *messages_of(keys)]
        return {"tag": case.tags, "finding": self._findings.get(case.id, []), "q": texts}

    def choices(self) -> Facts:
        """The values that each filter offers. One that is left out is typed in."""
        report = self._report
        trials = [trial for case in report.cases for trial in case.all_trials]
        is_older = bool(trials) and all(trial.tools is None for trial in trials)
        found: dict[str, set[str]] = {
            "outcome": {trial.outcome for trial in trials},
            "failure": {t.failure_type or t.outcome for t in trials if t.outcome != "pass"},
            "tag": {tag for case in report.cases for tag in case.tags},
            "tool": {tool for trial in trials for tool in trial.tools or ()},
            "source": {source for trial in trials for source in trial.sources or ()},
            "finding": {name for names in self._findings.values() for name in names},
        }
        if is_older:  # only its traces know, and they are read when such a filter is used
            del found["tool"]
            found["source"] |= set(get_args(Source))
        return {name: sorted(map(printable, values)) for name, values in found.items()}

    def matching(
        self, cases: Sequence[CaseResult], words: Mapping[str, str]
    ) -> list[tuple[CaseResult, list[TrialResult]]]:
        if not asked(words):
            return [(case, case.all_trials) for case in cases]
        found = []
        for case in cases:
            lacking = _lacking(self.case_facts(case), _wanted(words))
            trials = [t for t in case.all_trials if not _lacking(trial_facts(t), lacking)]
            if trials or not lacking:
                found.append((case, trials))
        return found


def asked(words: Mapping[str, str]) -> dict[str, str]:
    """The words of an address that search or filter."""
    return {name: words[name] for name in ("q", *FILTERS) if words.get(name, "").strip()}


def as_shown(facts: Facts) -> Facts:
    """For the script, which gets a filter's value as the page spells it."""
    return {name: list(map(printable, values)) for name, values in facts.items() if values}


def _wanted(words: Mapping[str, str]) -> list[tuple[str, str]]:
    filters = [(name, value) for name, value in asked(words).items() if name != "q"]
    return filters + [("q", word) for word in words.get("q", "").lower().split()]


def _lacking(facts: Facts, wanted: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    def has(name: str, value: str) -> bool:
        if name == "q":
            return any(value in text.lower() for text in facts["q"])
        return any(value in (own, printable(own)) for own in facts.get(name, ()))

    return [pair for pair in wanted if not has(*pair)]
