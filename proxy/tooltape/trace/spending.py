"""What the model calls of a run took."""

from collections.abc import Sequence

from tooltape.trace.step import Step


def spending(steps: Sequence[Step]) -> tuple[int | None, float | None]:
    """The tokens and US dollars of the model calls among them, as far as they are known."""
    if not (counted := [step for step in steps if step.model and step.tokens]):
        return None, None
    tokens = sum(t["input"] + t["output"] for step in counted if (t := step.tokens))
    costs = [step.cost_usd for step in counted if isinstance(step.cost_usd, int | float)]
    return tokens, sum(costs) if len(costs) == len(counted) else None
