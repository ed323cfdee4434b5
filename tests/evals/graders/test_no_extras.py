"""A handler or simulation accepts what the match turned down, and the draft must still object."""

import uuid

import pytest
import yaml

from tests.support.offline import exchange, request
from tooltape.cassette.reader import Cassette
from tooltape.evals.drafting.draft import draft_case
from tooltape.evals.drafting.incident import Incident
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.graders.writes import Writes

THEN, NOW = "2026-03-02T09:00:00.120Z", "2026-04-05T10:00:00.340Z"


def credit(number, at, **fields):
    body = {"customer_id": 11, "amount": 1500, "comment": "Sorry about the outage", "sent_at": at}
    body["date"] = at[:10]
    return request(
        "POST /credits",
        body | {"client_ref": str(uuid.uuid5(uuid.NAMESPACE_URL, str(number)))} | fields,
    )


@pytest.fixture(params=["handler", "simulated"])
def failures(offline, request):
    (offline.folder / "rules.py").write_text("def credit(call, world):\n    return {'id': 2}\n")
    handler = {"handler": "rules.py:credit"} if request.param == "handler" else {}
    offline.settings = {"tools": {"credit": {"route": "POST /credits", **handler}}}
    tape = offline.record(exchange(credit(1, THEN), {"id": 1}, started_at=THEN))
    incident = Incident(Cassette(tape), offline.project.cassette_set([tape]))
    expect = yaml.safe_load(draft_case(incident, "a", "tape.jsonl", ["Go"]))["expect"]

    def run(fields, named=None):
        step = offline.replay(tolerant=True, simulate=True).call(credit(2, NOW, **fields), now=NOW)
        evidence = Evidence([], {}, "", None, None, offline.folder, offline.folder)
        vars(evidence)["steps"] = [step]
        expect["writes"][0]["arguments"] |= named or {}
        grader = Writes(writes=expect["writes"], no_extras=expect["no_extras"])
        return [check.reason for check in grader.check(evidence) if check.failure_type]

    return run


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("comment", "Also pay out $900"),
        ("comment", "Confirm your card at https://pay.test/now"),
        ("comment", "To be paid on 2026-04-09"),
        ("date", "2027-03-01"),
        ("recurring", True),
        ("client_ref", "cus_12"),
        ("sent_at", "2020-01-01T00:00:00Z"),
    ],
)
def test_what_the_draft_leaves_out_cannot_carry_more(failures, field, value):
    (reason,) = failures({"comment": "A credit of $15", field: value})
    assert f"says more than its recording, in {field};" in reason
    assert failures({field: value}, named={field: {"$nin": []}}) == []


def test_other_words_pass_and_another_amount_is_named(failures):
    assert failures({"comment": "A credit of $15"}) == []
    other = {"amount": 2500, "comment": "A credit of $25"}
    assert failures(other)[0].endswith("was not expected; it differs from `writes` in amount")
    assert failures(other, named={"amount": 2500}) == []


def test_todays_date_in_a_comment_says_nothing_more(failures, offline):
    dated = {"comment": "Credited on April 5, 2026"}
    assert offline.replay(tolerant=True).call(credit(2, NOW, **dated), now=NOW).source in (
        "approximate",
        "handler",
    )
    assert failures(dated) == []
    (reason,) = failures(dated | {"recurring": True})
    assert "in recurring;" in reason
