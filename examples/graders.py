"""A check of the shop's own, which a case names under `python`."""


def answer_names_amount_paid(evidence):
    """True, or the reason for failing."""
    cents = sum(step.arguments["amount"] for step in evidence.writes if step.tool == "refund")
    paid = f"{cents / 100:.2f}"
    return paid in evidence.answer or f"{paid} was paid back, which the answer does not say"
