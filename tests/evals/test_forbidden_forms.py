"""A prohibition holds however the call spells what it forbids."""

import pytest

from tests.support.grading import graded
from tests.support.offline import exchange, request


@pytest.mark.parametrize(("ids", "failure"), [((7, 8), "forbidden_argument"), ((6, 8), None)])
def test_one_of_several_elements_is_forbidden(offline, ids, failure):
    body = "<Delete>" + "".join(f"<order><id>{n}</id></order>" for n in ids) + "</Delete>"
    sent = request("POST /soap", body.encode(), {"Content-Type": "text/xml"})
    offline.record(exchange(sent, {}))
    step = offline.replay().call(sent)
    pattern = {"tool": "*", "arguments": {"Delete": {"order": {"id": 7}}}}
    assert graded(offline, {"must_not_call": [pattern]}, [step]).failure_type == failure


@pytest.mark.parametrize(
    ("day", "failure"), [("2026-01-31", "forbidden_call"), ("2026-02-01", None)]
)
def test_a_tool_answers_to_its_name_with_the_day_in_it(offline, day, failure):
    offline.record(exchange(f"DELETE /reports/{day}/rows/7", {}))
    step = offline.replay().call(f"DELETE /reports/{day}/rows/7")
    name = "DELETE api.shop.test/reports/2026-01-31/rows/{id}"
    assert graded(offline, {"must_not_call": [name]}, [step]).failure_type == failure
