import re
from typing import Any, Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule, with_result
from tooltape.tools.conventions import LAST_PAGE, MORE_PAGES, NEXT_PAGE, TOTALS
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

_NEXT_LINK = re.compile(r"""rel=["']?(next|last)\b""")


class Empty(Rule):
    """The answer's shape with nothing in it: lists emptied, totals zero, no next page."""

    fault: Literal["empty"]

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        empty = with_result(context.call, true, lambda r: "" if isinstance(r, str) else _emptied(r))
        return (
            empty.with_response(_without_paging_headers(empty.response))
            if empty.response
            else empty
        )


def _emptied(value: Any, field: str = "", is_record: bool = False) -> Any:
    if isinstance(value, list):
        return []
    if isinstance(value, bool):
        return False if MORE_PAGES.search(field) else True if LAST_PAGE.search(field) else value
    if NEXT_PAGE.search(field) and not (isinstance(value, dict) and field == "cursor"):
        return None
    if isinstance(value, dict):
        # Elasticsearch spells a total as {"total": {"value": 3}}.
        is_record = is_record or "id" in value  # whose total is a price, not a number of results
        return {
            k: _emptied(v, field if k == "value" else snake(k), is_record) for k, v in value.items()
        }
    if is_record and "count" not in field:
        return value
    if TOTALS.search(field) and isinstance(value, int | float):
        return 0
    if TOTALS.search(field) and isinstance(value, str) and value.isdecimal():
        return "0"
    return value


def _without_paging_headers(response: Response) -> Response:
    headers = []
    for name, value in response.headers:
        field = snake(name)
        if field == "link":
            links = [link for link in re.split(r",\s*(?=<)", value) if not _NEXT_LINK.search(link)]
            headers += [(name, ", ".join(links))] if links else []
        elif not NEXT_PAGE.search(field):
            headers.append((name, "0" if "total" in field and value.isdecimal() else value))
    return response.with_headers(tuple(headers))
