"""Where an idempotency key may stand, and which writes are harmless to repeat."""

import pytest

from tests.support.offline import exchange, request

ORDER = {"order_id": 7}
KEYS = [f"{letter * 8}-1111-4222-8333-{letter * 12}" for letter in "abc"]


def in_header(name):
    return lambda key: request("POST /refunds", ORDER, {name: key})


def graphql(text, **variables):
    return request("POST /graphql", {"query": text, "variables": variables})


PLACES = {
    "aws": in_header("X-Amz-Client-Token"),
    "checkout": in_header("Cko-Idempotency-Key"),
    "oasis": in_header("Repeatability-Request-ID"),
    "argument": lambda key: request("POST /refunds", ORDER | {"ClientToken": key}),
    "form": lambda key: request(
        "POST /refunds",
        f"order_id=7&ClientToken={key}".encode(),
        {"Content-Type": "application/x-www-form-urlencoded"},
    ),
    "query": lambda key: request(f"POST /refunds?clientToken={key}", ORDER),
    "input": lambda key: graphql(
        "mutation($i: In) { refund(input: $i) { id } }", i=ORDER | {"idempotencyKey": key}
    ),
    "directive": lambda key: graphql(
        f'mutation {{ refund(id: 7) @idempotent(key: "{key}") {{ id }} }}'
    ),
    "variable": lambda key: graphql(
        "mutation($key: ID) @idempotent(key: $key) { refund(id: 7) { id } }", key=key
    ),
}
DONE = {"data": {"refund": {"id": "re_1"}}}


def assert_is_a_key(offline, keyed):
    offline.record(exchange(keyed(KEYS[0]), DONE))
    run = offline.replay()
    steps = [run.call(keyed(key)) for key in (KEYS[1], KEYS[1], KEYS[2])]
    assert steps[0].source == "recorded"
    assert [step.committed for step in steps] == [True, False, True]
    assert steps[1].duplicate_of == 0


@pytest.mark.parametrize("place", PLACES)
def test_customary_keys(offline, place):
    assert_is_a_key(offline, PLACES[place])


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        ("order.reference", lambda key: {"order": ORDER | {"reference": key}}),
        ("ProvisionToken", lambda key: ORDER | {"ProvisionToken": key}),
        ("caller_reference", lambda key: ORDER | {"CallerReference": key}),
    ],
)
def test_declared_keys(offline, declared, body):
    offline.settings["tools"] = {"refund": {"route": "POST /refunds", "idempotency_key": declared}}
    assert_is_a_key(offline, lambda key: request("POST /refunds", body(key)))


@pytest.mark.parametrize(
    "sent",
    [
        request("POST /refunds", ORDER | {"metadata": {"idempotency_key": KEYS[0]}}),
        request("POST /refunds", ORDER | {"idempotency_key": "REDACTED"}),
        graphql('mutation { refund(id: 7) @idempotent(key: "a") { id } notify }'),
    ],
)
def test_what_is_no_key(offline, sent):
    offline.record(exchange(sent, DONE))
    run = offline.replay()
    assert [run.call(sent).committed for _ in "12"] == [True, True]


def test_a_key_that_is_looked_up_counts_in_a_match(offline):
    def lookup(key):
        return graphql("query($i: In) { refund(input: $i) { id } }", i={"idempotencyKey": key})

    offline.record(exchange(lookup(KEYS[0]), DONE))
    assert offline.replay().call(lookup(KEYS[1])).source == "miss"


@pytest.mark.parametrize("name", ["Client-Token", "X-Client-Token", "clienttoken"])
def test_a_client_token_header_is_a_credential(offline, name):
    sent = in_header(name)(KEYS[0])
    offline.record(exchange(sent, DONE), exchange(sent, DONE))
    assert KEYS[0] not in (offline.folder / "tape.jsonl").read_text()
    run = offline.replay()
    assert [run.call(sent).committed for _ in "12"] == [True, True]


@pytest.mark.parametrize(
    ("hint", "declared", "is_idempotent"),
    [(True, None, True), (None, None, False), (True, False, False), (False, True, True)],
)
def test_an_mcp_tool_is_idempotent_by_its_hint_unless_declared(
    offline, hint, declared, is_idempotent
):
    def rpc(method, **params):
        return request("POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    tools = [{"name": "archive", "annotations": {"idempotentHint": hint}}]
    archive = rpc("tools/call", name="archive")
    offline.settings["tools"] = {"archive": {"idempotent": declared}}
    offline.record(
        exchange(rpc("tools/list"), {"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}),
        exchange(archive, {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}),
    )
    assert bool(offline.replay().call(archive).idempotent) is is_idempotent
