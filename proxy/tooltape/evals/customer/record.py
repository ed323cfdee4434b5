"""What is stored of a simulated customer."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

CustomerEnding = Literal["done", "max_turns", "agent_failed", "error"]


class ConversationTurn(Struct):
    """A message to the agent, and its answer."""

    message: str
    answer: str


class CustomerResult(Struct, kw_only=True):
    """The customer's part in one trial. None of it counts as the agent's."""

    model: str
    ended: CustomerEnding
    turns: int
    problem: str | None = None
    """Why it ended with `error`."""
    tokens: int | None = None
    cost_usd: float | None = None
    """Null when the API gave no counts, or the price is unknown."""


class CustomerTotals(Struct, kw_only=True):
    """The customers of an eval's trials."""

    endings: dict[CustomerEnding, int]
    tokens: int | None
    cost_usd: float | None


def totals_of(results: Sequence[CustomerResult]) -> CustomerTotals | None:
    if not results:
        return None
    counted = [result for result in results if result.tokens is not None]
    costs = [result.cost_usd for result in counted if result.cost_usd is not None]
    return CustomerTotals(
        endings=dict(Counter(result.ended for result in results).most_common()),
        tokens=sum(result.tokens or 0 for result in counted) if counted else None,
        cost_usd=sum(costs) if costs and len(costs) == len(counted) else None,
    )
