"""What the terminal and the Markdown report both say, as plain text."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tooltape.evals.results.report import Comparison, EvalSummary, GateMessage, Report, Stamps
from tooltape.report.customer import describe_customers
from tooltape.text import breakdown, counted
from tooltape.trace.caveats import counted_kind

VERDICTS = {"pass": "Gate passed", "block": "Gate blocked"}
_STAMPS = {
    "agent_version": "agent",
    "agent_command": "command",
    "model": "model",
    "prompt_hash": "prompt",
    "tool_schema_hash": "tool schemas",
    "handlers_hash": "handlers",
    "case_set_hash": "case set",
}
_REMEDIES = {
    "miss": "Record these calls, or fill in their results in tooltape.yaml:",
    "approximate": "Record this path through the case, or accept them in tooltape.yaml:",
    "handler": "Check them with 'tooltape verify', and accept them in tooltape.yaml:",
    "simulated": "Record these calls, or accept them in tooltape.yaml:",
    "unseen_tool": "No check sees what these tools did. Declare them, and record again:",
    "assumption": "If that is true of the API, declare it in tooltape.yaml:",
    "unknown_commit": "Record a clear answer, or accept the doubt in tooltape.yaml:",
}
_MOST_NAMED = 6


class Trouble(NamedTuple):
    """A case that did not always pass, with its commonest failure."""

    case: str
    tally: str
    failure_type: str
    reason: str
    trial: int


def troubles(report: Report) -> list[Trouble]:
    """The commonest failure of each case that has one: policy cases first, then regressions."""
    before = {c.id: c for c in report.comparison.worse} if report.comparison else {}
    cases = [case for case in report.cases if case.not_passed]
    cases.sort(key=lambda c: (not c.is_policy, c.id not in before, c.passed / len(c.trials), c.id))
    found = []
    for case in cases:
        types = Counter(trial.failure_type for trial in case.not_passed)
        trial = max(case.not_passed, key=lambda t: types[t.failure_type])
        tally = f"{case.passed}/{len(case.trials)} passed"
        if old := before.get(case.id):
            tally += f", was {old.baseline_passed}/{old.baseline_trials}"
        tally += ", policy" * case.is_policy
        found.append(
            Trouble(case.id, tally, trial.failure_type or trial.outcome, trial.reason, trial.trial)
        )
    return found


def headline(summary: EvalSummary) -> str:
    if not summary.trials:
        return "No trial has finished"
    low, high = summary.success_interval
    return (
        f"{summary.outcomes['pass']:,} of {counted(summary.trials, 'trial')} passed in "
        f"{counted(summary.cases, 'case')}: {summary.success_rate:.1%} "
        f"(95% interval {low:.0%} to {high:.0%})"
    )


def declared(summary: EvalSummary) -> str:
    """What passes rest on by the user's own word. It is told, and is no warning."""
    counts = ", ".join(counted_kind(kind, count) for kind, count in summary.declared.items())
    return counts and f"the passes rest on {counts}"


def figures(report: Report) -> list[tuple[str, str]]:
    summary = report.summary
    ks = [k for k in summary.pass_at_k if k <= 4 or k == len(summary.pass_at_k)]
    spent = f"{summary.mean_calls:.1f} tool calls a trial, p95 time {summary.p95_duration_s:.1f} s"
    if summary.tokens is not None:
        cost = "price unknown" if summary.cost_usd is None else f"${summary.cost_usd:.4f}"
        spent += f"; in all {counted(summary.tokens, 'token')}, {cost}"
    stamps = ((label, getattr(report.stamps, name)) for name, label in _STAMPS.items())
    rows = [
        ("Failures", breakdown(report.failures_by_type)),
        ("Declared", declared(summary)),
        ("Handlers", "; ".join(map(str, summary.handlers))),
        ("pass@k", ", ".join(f"k={k} {summary.pass_at_k[k]:.3f}" for k in ks)),
        ("pass^k", ", ".join(f"k={k} {summary.pass_hat_k[k]:.3f}" for k in ks)),
        ("Effort", spent if summary.trials else ""),
        ("Customer", describe_customers(summary.customer) if summary.customer else ""),
        ("Tested", ", ".join(f"{label} {value}" for label, value in stamps if value)),
        *(_against(report.comparison, report.stamps) if report.comparison else ()),
    ]
    return [(label, text) for label, text in rows if text]


def _unchanged(stamps: Stamps) -> str:
    """For an eval whose stamps are its baseline's. They cannot show every edit to the agent."""
    if stamps.agent_version is None:
        return "unknown: outside git, only agent.version shows an edit to the agent"
    if stamps.agent_version.endswith("-dirty"):
        return "unknown: both evals ran with edits that are not committed"
    return "nothing that is stamped"


def _against(comparison: Comparison, stamps: Stamps) -> list[tuple[str, str]]:
    moves = f"{len(comparison.worse)} worse, {len(comparison.better)} better"
    means = (
        ("task success", comparison.success, "{:.1%}".format),
        ("calls", comparison.calls, "{:.1f}".format),
        ("cost", comparison.cost_usd, "${:.4f}".format),
    )
    changed = [
        f"{_STAMPS.get(c.stamp, c.stamp)} ({c.baseline or 'none'} to {c.candidate or 'none'})"
        for c in comparison.changed_stamps
    ]
    paired = f"{comparison.baseline_id}; {counted(comparison.paired_cases, 'case')} paired: {moves}"
    moved = ", ".join(f"{n} {say(c.baseline)} to {say(c.candidate)}" for n, c, say in means if c)
    changes = ", ".join(changed) or _unchanged(stamps)
    return [("Baseline", paired), ("Means", moved), ("Changed", changes)]


def advice(finding: GateMessage, quote: Callable[[str], str] = str) -> str:
    """The tools of a warning and what to do. Its `setting` is to follow."""
    parts = [
        f"{c.count:,} of {quote(c.tool)}" + (f" ({quote(c.assumed)})" if c.assumed else "")
        for c in finding.caveats[:_MOST_NAMED]
    ]
    if (more := len(finding.caveats) - _MOST_NAMED) > 0:
        parts.append(f"and {counted(more, 'more tool')}")
    remedy = _REMEDIES.get(finding.rule, "") if finding.setting else "See the cures."
    if finding.rule == "assumption" and (finding.setting or "").startswith("gate:"):
        remedy = "If that is true, accept it in tooltape.yaml:"  # no declaration can settle it
    return f"{', '.join(parts)}. {remedy}"


def sentence(finding: GateMessage, quote: Callable[[str], str] = str) -> str:
    if not finding.cases:
        return finding.message
    more = len(finding.cases) - _MOST_NAMED
    named = ", ".join(map(quote, finding.cases[:_MOST_NAMED]))
    return f"{finding.message}: {named}" + (f" and {more:,} more" if more > 0 else "")
