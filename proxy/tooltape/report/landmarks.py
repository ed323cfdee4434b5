"""The places in a trace where a turn begins, or the model goes live."""

from collections.abc import Sequence

from tooltape.trace.step import Step


def landmarks(steps: Sequence[Step]) -> list[list[str]]:
    """For each step, what to say above it. A run of one turn has no turn to mark."""
    turn = -1 if any(step.turn for step in steps) else 0
    found = []
    for step in steps:
        begins = [f"turn {step.turn}"] if step.turn != turn else []
        found.append([*begins, *(["the model is live from here"] if step.goes_live else [])])
        turn = step.turn
    return found
