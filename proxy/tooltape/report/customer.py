"""How simulated customers ended and what they cost, as plain text."""

from tooltape.evals.customer.record import CustomerTotals
from tooltape.text import breakdown, counted

CUSTOMER_ENDINGS = {
    "done": "done",
    "max_turns": "stopped at max_turns",
    "agent_failed": "cut short by the agent",
    "error": "failed",
}


def describe_customers(totals: CustomerTotals) -> str:
    endings = breakdown({CUSTOMER_ENDINGS[name]: n for name, n in totals.endings.items()})
    if totals.tokens is None:
        return endings
    cost = "price unknown" if totals.cost_usd is None else f"${totals.cost_usd:.4f}"
    return f"{endings}; {counted(totals.tokens, 'token')}, {cost}, apart from the agent's"


def describe_swept_customer(totals: CustomerTotals) -> str:
    return (
        f"A simulated customer talked anew in each run ({describe_customers(totals)}), so its words"
        " may vary too. To vary the faults alone, sweep a case from 'tooltape case freeze'."
    )
