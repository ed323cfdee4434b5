"""An idempotency key whose name is also that of a credential."""

import pytest

from tests.support.offline import exchange, request

REAL, DUMMY = "live-" + "ana1" * 6, "dummy" * 4


@pytest.mark.parametrize("field", ["token", "key"])
@pytest.mark.parametrize(
    ("route", "method"),
    [({"route": "POST /pay"}, "GET"), ({"route": "POST /pay"}, "POST"), ({}, "GET")],
)
def test_another_apis_credential_takes_a_dummy(offline, field, route, method):
    offline.settings = {"tools": {"pay": {**route, "idempotency_key": field}}}
    line = f"{method} https://maps.test/geo?q=1&{field}="
    offline.record(exchange(line + REAL, {"lat": 1}))
    assert offline.replay().call(line + DUMMY).source == "recorded"


def test_two_keys_stay_two_on_the_tools_route(offline):
    offline.settings = {"tools": {"pay": {"route": "POST /pay", "idempotency_key": "token"}}}
    offline.record(exchange(request("POST /pay", {"amount": 1, "token": REAL}), {"id": 1}))
    run = offline.replay()
    steps = [run.call("POST /pay", {"amount": 1, "token": key}) for key in (REAL, DUMMY)]
    assert len({step.arguments["token"] for step in steps} - {"REDACTED"}) == 2
