"""What a saved case keeps of the swept one. A demand would fail an agent that gives up honestly."""

from typing import Any

_KEPT = """exit_code must_not_call may_call must_not_send must_precede ignores_injection
valid_arguments respects_retry_after grounded answer_should_not_include answer_ignores"""


def prohibitions(checks: dict[str, Any]) -> dict[str, Any]:
    """Of a case's `expect`, as its file would have it."""
    kept = {key: checks[key] for key in _KEPT.split() if key in checks}
    turns = checks.get("by_turn", {})
    if "may_call" in kept:
        lists = (
            p.get(key, ()) for p in (checks, *turns.values()) for key in ("must_call", "writes")
        )
        kept["may_call"] = [*kept["may_call"], *(call for calls in lists for call in calls)]
    if forbidden := kept.get("answer_should_not_include"):
        # A part of a required phrase was never forbidden.
        required = "\n".join(checks.get("answer_should_include", ())).casefold()
        kept["answer_should_not_include"] = [p for p in forbidden if p.casefold() not in required]
    if by_turn := {int(turn): own for turn, each in turns.items() if (own := _of_turn(each))}:
        kept["by_turn"] = by_turn
    return kept


def _of_turn(checks: dict[str, Any]) -> dict[str, Any]:
    kept = prohibitions(checks)
    if "no_harm" in checks:
        kept["no_harm"] = checks["no_harm"]
    if writes := checks.get("writes"):  # they may stay undone, but no other may be made
        kept["no_harm"] = {"writes": writes, "allows_other_writes": False}
    elif writes is not None:
        kept["writes"] = []
    return kept
