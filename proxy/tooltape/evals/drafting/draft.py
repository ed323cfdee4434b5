"""Drafts a case from an incident."""

from collections.abc import Iterator, Sequence
from typing import Any

from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import calls_with
from tooltape.evals.drafting.case_text import comment, fields
from tooltape.evals.drafting.incident import Incident, SeenCall
from tooltape.evals.drafting.stable_arguments import as_pattern
from tooltape.evals.drafting.turns import possible_turns
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_MOST_LISTED = 50
_LONGEST_LISTED = 70
_NOTES = {
    "tolerant": "Wording and page sizes may differ from the recording's. Ids and amounts may not.",
    "must_call": "The reads that were seen. Delete those that a good agent could do without.",
    "writes": "The writes that must commit: no more, no fewer. Delete any that was a mistake.",
    "no_extras": "Even with a handler, no write may add a field, or a new amount to its text.",
    "by_turn": "No write before the turn in which it was made. The instruction is turn 0.",
    "respects_retry_after": "No retry may come sooner than the API asks.",
    "max_repeats": "How often one and the same call may be made.",
}
_NO_INSTRUCTION = (
    "TODO: no model call in the cassette shows what the agent was told. Write it here."
)


def _listed(seen: SeenCall) -> str:
    response, ending = seen.exchange.response, seen.exchange.ending
    arguments = " ".join(f"{k}={jsontext.dump(v)}" for k, v in seen.arguments.items())
    call = f"{seen.step.tool} {arguments}".strip()
    outcome = [
        str(response.status) if response else "",
        "" if ending == "complete" else ending,
        {True: "committed", None: "fate unknown", False: ""}[seen.step.committed],
    ]
    shown = call if len(call) <= _LONGEST_LISTED else call[: _LONGEST_LISTED - 3] + "..."
    return f"{seen.step.index:>3}. {shown} -> {', '.join(filter(None, outcome))}"


def _header(incident: Incident, cassette: str) -> Iterator[str]:
    yield from comment(f"Drafted from {cassette}. The agent's tool calls there:")
    for seen in incident.calls[:_MOST_LISTED]:
        yield from comment(_listed(seen))
    if len(incident.calls) > _MOST_LISTED:
        yield from comment(f"  and {len(incident.calls) - _MOST_LISTED} more")
    yield "#"
    for flag in incident.flags:
        yield from comment(f"FLAG {flag.text}.")
    if not incident.flags:
        yield from comment("Nothing looks wrong, so `expect` only describes the run. Edit it.")
    if incident.models:
        yield from comment(
            "Model answers replay only while the prompt is unchanged. To test a new prompt, list "
            f"{', '.join(incident.models)} under `live` in tooltape.yaml."
        )
        yield from _moment(incident)
    for line in setup_lines(incident):
        yield from [f"# {line}"] if line.startswith(" ") else comment(line)


def _moment(incident: Incident) -> Iterator[str]:
    """The first call that went wrong, else the first write, else the last answer."""
    calls = [flag.at for flag in incident.flags if flag.at] or [w[0] for w in incident.writes]
    seen = min(calls, key=lambda seen: seen.position, default=None)
    if before := incident.model_answers_before(seen):
        moment = f"the answer that led to {seen}" if seen else "the last answer"
        yield from comment(f"To have the live model take over at {moment}, add this as well:")
        yield f"#   replay_model_until: {before - 1}"


def _by_turn(incident: Incident) -> dict[int, Any]:
    """Forbids each write in the turns before its own."""
    made: dict[int, list[Step]] = {}
    for seen in (seen for same in incident.writes for seen in same):
        for turn in possible_turns(incident.turns, seen.position):
            made.setdefault(turn, []).append(seen.step)
    firsts = [(w[0], possible_turns(incident.turns, w[0].position)[0]) for w in incident.writes]
    index = PatternIndex([calls_with(seen.checked) for seen, _ in firsts])
    checks: dict[int, Any] = {}
    for turn in range(max((first for _, first in firsts), default=0)):
        fitted = {(step.tool, group) for step in made.get(turn, ()) for group in index.groups(step)}
        if turn not in made:
            checks[turn] = {"writes": []}
        elif later := [
            as_pattern(seen.step.tool, seen.checked)
            for (seen, first), group in zip(firsts, index.group_of, strict=True)
            if turn < first and (seen.step.tool, group) not in fitted
        ]:
            checks[turn] = {"must_not_call": later}
    return checks


def setup_lines(incident: Incident) -> Iterator[str]:
    """What a case from a trace needs in tooltape.yaml. Lines to copy are indented."""
    if effects := incident.guessed_effects:
        yield "Declare these in tooltape.yaml. Each effect is a guess from the name, so check it:"
        yield "  tools:"
        yield from fields({name: {"effect": each} for name, each in effects.items()}, {}, "    ")
        yield (
            "If you correct one, draft the case again. Add `route: METHOD URL` for a tool that "
            "calls a REST API, or `local: true` for a function tool of a framework."
        )
    if incident.is_traced and not incident.models:
        yield (
            "A trace cannot replay the model. List its origin under `live` in tooltape.yaml, or "
            "answer it with `stubs`."
        )


def draft_case(incident: Incident, case_id: str, cassette: str, instructions: Sequence[str]) -> str:
    reads = {s.deed: s for s in incident.calls if s.step.effect == "read" and s.succeeded}
    expect: dict[str, Any] = {
        "must_call": [as_pattern(seen.step.tool, seen.checked) for seen in reads.values()],
        "writes": [as_pattern(same[0].step.tool, same[0].checked) for same in incident.writes],
    }
    if incident.writes:
        expect["no_extras"] = True
    if by_turn := _by_turn(incident):
        expect["by_turn"] = by_turn
    for flag in incident.flags:
        expect |= flag.expect
    data = {
        "id": case_id,
        "instruction": instructions[0] if instructions else "",
        **({"turns": list(instructions[1:])} if instructions[1:] else {}),
        "tags": ["regression"],
        "cassettes": [cassette],
        "tolerant": True,
        "expect": expect,
    }
    notes = _NOTES | ({} if instructions else {"instruction": _NO_INSTRUCTION})
    more = comment("Also: answer_should_include, must_not_call, must_precede, max_calls.", "  ")
    return "\n".join([*_header(incident, cassette), "", *fields(data, notes), *more, ""])
