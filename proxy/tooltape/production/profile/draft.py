"""Writes a tally of failures as a fault profile, with the counts behind each rule."""

import glob
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tooltape.evals.drafting.case_text import comment, fields
from tooltape.production.profile.failures import FailureKind
from tooltape.production.profile.tally import FailureCount, FailureTally, ToolTally
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.text import breakdown, counted

_BODIES_OF_A_STATUS = 3
_SHORTEST_DELAY_S = 0.01
_FEW_CALLS = 100
_ENDINGS = {
    "timeout": "had no answer before the client gave up",
    "reset": "lost the connection, or never got one",
    "stall": "fell silent in the middle of the answer",
    "truncate": "broke off in the middle of the answer",
    "tool_error": "reported an error",
}
_FATES = {
    True: "The API's answer shows that the write took effect.",
    False: "The write took no effect.",
    None: "Nothing shows whether the write took effect. `commit: true` tries the case in which a "
    "blind retry does it twice.",
}
_HOW_RATES_COMBINE = (
    "The first rule that fires wins, so each `rate` is a share of the calls that the tool's "
    "earlier rules left. Together they give the shares in the comments. Calls are drawn one by "
    "one: an outage that came as a burst is spread evenly."
)

_Faults = list[tuple[FailureKind, FailureCount]]


def profile_text(tally: FailureTally, sanitizer: Sanitizer) -> Clean[str]:
    """Names and bodies pass the sanitizer again, since its settings may have grown stricter."""
    tools = [(name, tool, _faults_of(tool)) for name, tool in sorted(tally.tools.items())]
    said = [[name, [count.answer for _, count in faults]] for name, _, faults in tools]

    def lines(said: list[Any]) -> Iterator[str]:
        for note in (*describe_sources(tally), _HOW_RATES_COMBINE):
            yield from comment(note)
        yield "description: The failures and delays of recorded runs."
        has_rules = any(faults or _delay(tool) for _, tool, faults in tools)
        yield "rules:" if has_rules else "rules: []"
        for (_, tool, faults), (name, answers) in zip(tools, said, strict=True):
            yield from ("", *_tool_lines(name, tool, faults, answers))

    return sanitizer.data(said).map(lambda said: "\n".join(lines(said)) + "\n")


def describe_sources(tally: FailureTally) -> Iterator[str]:
    calls = counted(sum(tool.calls for tool in tally.tools.values()), "call")
    unfinished = f" ({tally.unfinished:,} unfinished)" if tally.unfinished else ""
    yield f"Drafted from {calls} in {counted(tally.cassettes, 'cassette')}{unfinished}."
    if tally.bad_files:
        yield f"Skipped {counted(tally.bad_files, 'file')} that could not be read as a cassette."
    if tally.bad_lines:
        yield f"Skipped {counted(tally.bad_lines, 'damaged line')}."
    if any(tool.unsampled for tool in tally.tools.values()):
        yield (
            f"The recorder kept each run with an error and {tally.sample:.3g} of the others, "
            f"so each of those counts {1 / tally.sample:.3g} times in a rate."
        )


def _faults_of(tool: ToolTally) -> _Faults:
    """The commonest first. Rare bodies of a status are counted with its commonest."""
    faults: _Faults = []
    for kind, count in sorted(tool.failures.items(), key=lambda item: -item[1].calls):
        alike = [other for like, other in faults if like[:3] == kind[:3]]
        if count.is_fault and len(alike) < _BODIES_OF_A_STATUS:
            faults.append((kind, replace(count)))
        elif count.is_fault:
            alike[0].calls += count.calls
            alike[0].reworded += count.calls
    return faults


def _tool_lines(name: str, tool: ToolTally, faults: _Faults, answers: list[Any]) -> Iterator[str]:
    few = " That is too few for sure rates." if tool.calls < _FEW_CALLS else ""
    yield from comment(f"{name}: {counted(tool.calls, 'call')}.{few}", "  ")
    refusals: Counter[str] = Counter()
    for kind, count in tool.failures.items():
        is_http = kind.status and kind.status >= 400 and not _is_exception(count.answer)
        label = f"HTTP {kind.status}" if is_http else "with the tool's own error"
        refusals[label] += 0 if count.is_fault else count.calls
    if refusals.total():
        why = "A refusal depends on what was asked, so it belongs in a cassette."
        yield from comment(f"Left out: {breakdown(refusals)}. {why}", "  ")

    selection = {"tool": glob.escape(name)}
    left = total = tool.calls + tool.unsampled
    for (kind, count), answer in zip(faults, answers, strict=True):
        rule: dict[str, Any] = selection | {"rate": float(f"{count.calls / left:.4g}")}
        rule |= {"fault": kind.fault} | ({"status": kind.status} if kind.status else {})
        if kind.status and count.waits_s:
            rule["retry_after"] = count.waits_s.most_common(1)[0][0]
        ending = _ENDINGS.get(kind.fault) or f"got this error with HTTP {kind.status}"
        ending = "raised this" if _is_exception(answer) else ending
        note = f"{count.calls:,} of {total:,.0f} ({count.calls / total:.2%}) {ending}"
        took = _quantile(count.seconds, 0.5)
        note += f", after about {took:g} s." if took >= _SHORTEST_DELAY_S else "."
        note += f" {count.reworded:,} of them had a rarer body." if count.reworded else ""
        if tool.writes:
            rule["commit"], note = kind.committed is not False, f"{note} {_FATES[kind.committed]}"
        yield from _rule_lines(note, rule | answer)
        left -= count.calls
    if delay := _delay(tool):
        note = f"The times of {counted(tool.answered.total(), 'answer')}."
        yield from _rule_lines(note, selection | {"fault": "latency"} | delay)


def _is_exception(answer: dict[str, Any]) -> bool:
    error = body.get("error") if isinstance(body := answer.get("body"), dict) else None
    return isinstance(error, dict) and "exception" in error


def _delay(tool: ToolTally) -> dict[str, float]:
    median, p99 = _quantile(tool.answered, 0.5), _quantile(tool.answered, 0.99)
    return {"median": max(median, 0.001), "p99": p99} if p99 >= _SHORTEST_DELAY_S else {}


def _quantile(counts: Counter[float], share: float) -> float:
    left = share * counts.total()
    for value in sorted(counts):
        if (left := left - counts[value]) <= 0:
            return value
    return 0.0


def _rule_lines(note: str, rule: dict[str, Any]) -> Iterator[str]:
    yield from comment(note, "  ")
    first, *others = fields(rule, {}, "    ")
    yield from (f"  - {first.lstrip()}", *others)
