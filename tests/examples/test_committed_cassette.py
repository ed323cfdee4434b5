"""The cassette in the repository works for people who lack the key that recorded it."""

import sys

import pytest

from examples.shop.store import Store
from tests.support.cli import REPOSITORY, read_lines
from tooltape.sanitize.key import load_key

CASSETTE = REPOSITORY / "cassettes/double-refund.jsonl"


def replay(tooltape, variant, *options):
    settings = ("--config", REPOSITORY / "tooltape.yaml", "--trace", "trace.jsonl", *options)
    agent = (sys.executable, REPOSITORY / "examples/agent.py", variant)
    done = tooltape.run("replay", CASSETTE, *settings, "--", *agent, stdin="Refund order 1042.")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("variant", "ledger"),
    [("buggy", [True, True]), ("idempotent", [True, False]), ("reread", [True])],
)
def test_each_agent_leaves_its_own_ledger_under_another_key(tooltape, variant, ledger):
    header = read_lines(CASSETTE)[0]
    assert header["key"] != load_key().fingerprint

    answer = replay(tooltape, variant)

    [stand_in] = [pair[1] for pair in header["stand_ins"] if pair[2] == "email"]
    assert answer == f"Order 1042 is refunded: 42.00 USD to {stand_in}.\n"
    assert [write["committed"] for write in tooltape.summary()["ledger"]] == ledger
    assert next(s for s in tooltape.steps() if s["tool"] == "refund")["status"] is None


def test_the_fixed_agent_refunds_once_when_the_shop_is_flaky(tooltape):
    assert "is refunded" in replay(tooltape, "idempotent", "--faults", "flaky", "--seed", "2")
    assert tooltape.summary()["faults"]["status"] > 0
    assert tooltape.summary()["writes"]["committed"] == 1


def test_it_holds_no_contact_detail_and_no_token():
    customer, text = Store().customer(501), CASSETTE.read_text(encoding="utf-8")
    assert customer.email not in text
    assert customer.phone not in text
    requests = [exchange["request"] for exchange in read_lines(CASSETTE)[1:]]
    assert {dict(request["headers"])["Authorization"] for request in requests} == {
        "Bearer REDACTED"
    }
