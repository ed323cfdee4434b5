"""Whether a mutation took effect, by its data and by where its errors point.

{"data": {"refund": {"id": 1, "payer": null}}, "errors": [{"path": ["refund", "payer"]}]}
    it did: only a field of its result failed
{"data": {"refund": null}, "errors": [{"path": ["refund"]}]}
    it did not: the mutation itself raised
{"data": {"refund": null}, "errors": [{"path": ["refund", "payer"]}]}
    unknown: it ran, but a required field failed and took the result with it
"""

from collections.abc import Callable
from typing import Any

from tooltape.tools.commits import any_committed, by_fields
from tooltape.tools.conventions import PAYLOAD_ERRORS, PAYLOAD_EXTRAS, SERVER_FAULTS
from tooltape.tools.schema.outline import as_dict, as_list


def by_answer(
    body: dict[str, Any], roots: int, by_data: Callable[[dict[str, Any]], bool | None]
) -> bool | None:
    """`roots` counts the root fields asked for; `by_data` judges those that have no error."""
    data = {k: v for k, v in as_dict(body.get("data")).items() if k != "__typename"}
    if not body.get("errors"):
        return by_data(data) if "data" in body else None
    errors = list(map(as_dict, as_list(body["errors"])))
    # Root fields run in turn, so those before the one that nulled all the data have run.
    may_have_run = 1 if roots > 1 and not data else 2
    is_doubtful = any(
        len(as_list(error.get("path"))) >= may_have_run
        or str(as_dict(error.get("extensions")).get("code")) in SERVER_FAULTS
        for error in errors
    )
    answered = {name: value for name, value in data.items() if value is not None}
    verdicts = [by_data(answered)] if answered else []
    if not answered or len(answered) < len(data):
        verdicts.append(None if is_doubtful else False)
    return any_committed(verdicts)


def by_payloads(data: dict[str, Any]) -> bool | None:
    """By the customary fields in which a mutation's own result reports a refusal."""
    return any_committed(map(_by_payload, data.values())) if data else True


def _by_payload(payload: Any) -> bool | None:
    fields = as_dict(payload)
    lists = {name for name in fields if PAYLOAD_ERRORS.fullmatch(name)}
    verdict = by_fields(fields)
    if not verdict or not any(as_list(fields[name]) for name in lists):
        return verdict
    # Beside its errors, an API may give the record as it was, or as far as it got.
    return None if any(fields[name] for name in fields.keys() - lists - PAYLOAD_EXTRAS) else False
