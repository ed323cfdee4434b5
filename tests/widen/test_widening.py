"""What is fetched, and what a widened cassette then answers. No socket is opened."""

import json

import pytest

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError
from tooltape.evals.drafting.incident import Incident
from tooltape.report.unused_recordings import describe_unused
from tooltape.widen.runner import Widener

EMAIL = "ana.reyes@" + "gmail.com"
TOKEN = "sk_live_" + "a1b2c3d4e5f6g7h8"
TOOLS = {
    "get_order": {"route": "GET /orders/{order_id}"},
    "get_customer": {"route": "GET /customers/{customer_id}"},
    "refund": {"route": "POST /refunds"},
}
REFUND = request("POST /refunds", {"order_id": 107})
SHOP = {
    "/orders/107": {"id": 107, "customer_id": "c1", "status": "refunded"},
    "/orders/108": {"id": 108, "customer_id": "c1", "status": "paid"},
    "/customers/c1": {"id": "c1", "balance": 42},
}
LISTED = exchange("GET /orders", [SHOP["/orders/107"] | {"status": "paid"}, SHOP["/orders/108"]])


class Api:
    def __init__(self, answers):
        self.answers, self.got = answers, []

    def __call__(self, permit):
        self.got.append(sent := permit.request)
        if callable(self.answers):
            return self.answers(sent)
        return response(
            self.answers.get(sent.target, {}), 200 if sent.target in self.answers else 404
        )

    @property
    def targets(self):
        return [sent.target for sent in self.got]


def widened(offline, run, answers, tools=TOOLS, budget=100, wait=None, **options):
    offline.settings |= {"tools": tools}
    path = offline.record(*run) if run else offline.folder / "tape.jsonl"
    api, project = Api(answers), offline.project
    widener = Widener(project.root, project.settings, path, **options)
    api.outcome = widener.run(api, budget, wait=wait)
    return api


def test_ids_are_followed_nearest_first_and_tools_take_turns(offline):
    orders = [{"id": number, "customer_id": "c1"} for number in range(101, 140)]
    answers = {"/customers/c1": {"id": "c1", "orders": [999]}}
    api = widened(offline, [exchange("GET /orders", {"data": orders})], answers, budget=4)
    assert api.targets == ["/orders/101", "/customers/c1", "/orders/102", "/orders/103"]
    assert api.outcome.has_more
    again = widened(offline, None, answers)
    assert again.targets == [f"/orders/{number}" for number in [*range(104, 140), 999]]
    assert widened(offline, None, answers).targets == []


def test_a_write_bars_what_it_may_have_changed_from_earlier_states(offline):
    api = widened(offline, [LISTED, exchange(REFUND, {"ok": True})], SHOP)
    assert {sent.method for sent in api.got} == {"GET"}
    run, reads = offline.replay(), [f"GET {target}" for target in SHOP]
    assert [run.call(read).source for read in reads] == ["miss", "recorded", "approximate"]
    run.call(REFUND)
    assert [run.call(read).source for read in reads] == ["recorded"] * 3


def test_a_write_that_the_run_never_made_puts_a_linked_read_in_doubt(offline):
    widened(offline, [LISTED], {"/customers/c1": SHOP["/customers/c1"]})
    run = offline.replay(simulate=True)
    run.call(REFUND)
    assert run.call("GET /customers/c1").source == "approximate"


def test_data_that_moved_on_is_not_recorded(offline):
    widened(offline, [LISTED], SHOP)
    run = offline.replay()
    assert run.call("GET /orders/107").source == "approximate"
    assert run.call("GET /orders/108").source == "recorded"
    run.call("GET /orders")
    assert not list(describe_unused(run.session.run.index, run.session.run.chooser.played))


def test_a_read_is_made_again_only_for_the_state_after_a_write(offline):
    before = exchange("GET /orders/107", {"id": 107, "status": "paid"})
    other = exchange("GET /orders/108", {"id": 108, "status": "new"})
    api = widened(offline, [before, other, exchange(REFUND, {"ok": True})], SHOP)
    assert "/orders/108" not in api.targets
    run = offline.replay()
    steps = [run.call(each) for each in (before.request, before.request, REFUND, before.request)]
    assert [step.result.get("status") for step in steps] == ["paid", "paid", None, "refunded"]


def test_values_recombine_and_fields_relate_by_evidence(offline):
    tools = {
        "rates": {"route": "POST /rates", "effect": "read"},
        "slots": {"route": "POST /slots", "effect": "read", "takes": ["sender", "receiver"]},
        "stock": {"route": "POST /stock", "effect": "read"},
    }
    parcels = [{"source": "OSL", "target": "RIX"}, {"source": "RIX", "target": "TLL"}]
    rates = request("POST /rates", {"sender": "OSL", "receiver": "RIX", "limit": 5})
    api = widened(offline, [exchange("GET /parcels", parcels), exchange(rates, [])], {}, tools)
    asked = [(sent.target, *sent.json().values()) for sent in api.got]
    assert asked[0] == ("/slots", "OSL", "RIX")
    assert {("/rates", "RIX", "TLL", 5), ("/rates", "RIX", "OSL", 5)} < set(asked)
    assert "takes" in api.outcome.uncallable["stock"]
    assert "declares" in api.outcome.uncallable["GET api.shop.test/parcels"]


def test_a_recorded_model_call_gives_the_arguments(offline):
    schema = {"properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
    offered = [{"type": "function", "function": {"name": "track", "parameters": schema}}]
    chat = {"model": "m", "messages": [{"role": "user", "content": "hi"}], "tools": offered}
    run = [exchange(request("POST https://api.openai.com/v1/chat/completions", chat), {}), LISTED]
    api = widened(offline, run, {}, {"track": {"route": "POST /track", "effect": "read"}})
    assert [sent.json() for sent in api.got] == [{"order_id": "107"}, {"order_id": "108"}]


def test_an_mcp_server_gets_a_new_session_and_only_its_reads(offline):
    def rpc(method, headers=(), **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return request("POST /mcp", message, headers)

    def reply(result, headers=()):
        return response({"jsonrpc": "2.0", "id": 1, "result": result}, headers=headers)

    old, schema = {"Mcp-Session-Id": "old"}, {"required": ["ticket_id"]}
    tools = [
        {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": name != "close"}}
        for name in ("ticket", "close")
    ]
    tools.append({"name": "find", "annotations": {"readOnlyHint": True}})
    run = [
        exchange(rpc("initialize"), reply({"protocolVersion": "2025-06-18"}, old)),
        exchange(rpc("tools/list", old), reply({"tools": tools})),
        exchange(
            rpc("tools/call", old, name="find"), reply({"structuredContent": {"tickets": [5]}})
        ),
    ]
    api = widened(offline, run, lambda _: reply({"content": []}, {"Mcp-Session-Id": "new"}), {})
    last = api.got.pop()
    assert (last.method, last.header("mcp-session-id"), last.body) == ("DELETE", "new", b"")
    assert [(sent.header("mcp-session-id"), sent.json()["params"]) for sent in api.got] == [
        (None, {}),
        ("new", {"name": "ticket", "arguments": {"ticket_id": 5}}),
    ]
    assert offline.replay().call(api.got[1]).source == "recorded"


@pytest.mark.parametrize("has_originals", [False, True])
def test_no_stand_in_goes_out_and_no_original_is_stored(offline, has_originals):
    tools = {"find": {"route": "GET /find", "takes": ["email"]}, "me": {"route": "GET /me"}}
    asked = request("GET /orders/1", headers={"Authorization": f"Bearer {TOKEN}"})
    run = [exchange(asked, {"email": EMAIL})]
    api = widened(offline, run, {}, tools, originals=run if has_originals else ())
    if has_originals:
        assert "/find?email=" + EMAIL.replace("@", "%40") in api.targets
        assert {sent.header("authorization") for sent in api.got} == {f"Bearer {TOKEN}"}
    else:
        assert [(sent.target, sent.headers) for sent in api.got] == [("/me", ())]
        assert ["stand-in" in why for _, why in api.outcome.skipped] == [True]
    stored = (offline.folder / "tape.jsonl").read_text() + repr(api.outcome)
    assert "ana.reyes" not in stored
    assert TOKEN not in stored


def test_a_given_header_is_sent_but_never_stored_nor_sent_to_another_api(offline):
    tools = TOOLS | {"crm": {"route": "GET https://crm.test/people/{customer_id}"}}
    run = [exchange(request("GET /orders/107", headers={"X-Api-Key": TOKEN}), SHOP["/orders/107"])]
    headers = (("X-Api-Key", "opaque-new-value"),)
    api = widened(offline, run, lambda sent: response(dict(sent.headers)), tools, headers=headers)
    keys = {sent.origin: sent.header("x-api-key") for sent in api.got}
    assert keys == {"https://api.shop.test": "opaque-new-value", "https://crm.test": None}
    assert "opaque-new-value" not in (offline.folder / "tape.jsonl").read_text()


@pytest.mark.parametrize(("status", "sent"), [(401, 1), (403, 3), (500, 3)])
def test_a_failed_read_is_not_stored(offline, status, sent):
    api = widened(offline, [LISTED], lambda _: response({}, status))
    assert len(api.got) == sent
    assert len(Cassette(offline.folder / "tape.jsonl").exchanges()) == 1
    assert any("--header" in why for why in api.outcome.problems) is (status == 401)


def test_retry_after_is_obeyed_and_an_interrupt_keeps_what_came(offline):
    answers, waits = [response({}), response({}, 429, {"Retry-After": "7"})], []

    def answer(_):
        if not answers:
            raise KeyboardInterrupt
        return answers.pop()

    api = widened(offline, [LISTED], answer, wait=waits.append)
    assert (waits, api.targets[0], api.outcome.is_interrupted) == ([7], api.targets[1], True)
    assert [e.widened for e in Cassette(offline.folder / "tape.jsonl").exchanges()] == [False, True]


def test_a_cassette_of_another_key_is_refused_before_any_read(offline, monkeypatch):
    offline.record(exchange("GET /orders/1", {"email": EMAIL, "customer_id": "c1"}))
    monkeypatch.setenv("TOOLTAPE_KEY", "another key, long enough to be one")
    with pytest.raises(TooltapeError, match="another key"):
        widened(offline, None, lambda _: pytest.fail("it was fetched"))


def test_what_a_write_said_is_never_sent_through_a_read(offline):
    tools = {"ask": {"route": "POST /ask", "effect": "read"}}
    run = [
        exchange(request("POST /ask", {"op": "get", "query": "SELECT 1", "table": "a"}), {}),
        exchange(request("POST /do", {"op": "drop", "query": "TRUNCATE b", "table": "b"}), {}),
    ]
    bodies = [sent.json() for sent in widened(offline, run, {}, tools).got]
    assert bodies == [{"op": "get", "query": "SELECT 1", "table": "b"}]


def test_a_small_id_relates_by_evidence_and_a_key_may_be_an_id(offline):
    tools = {"person": {"route": "GET /people/{id}"}, "bin": {"route": "GET /bins/{bin_id}"}}
    board = {"tasks": [{"owner": 3, "hours": 9}, {"owner": 4}], "bins": {"B7": {"size": 1}}}
    run = [exchange("GET /board", board), exchange("GET /people/3", {})]
    assert set(widened(offline, run, {}, tools).targets) == {"/people/4", "/bins/B7"}


def test_simulation_does_not_show_a_widened_read_before_its_write(offline):
    widened(offline, [LISTED, exchange(REFUND, {"ok": True})], SHOP)
    assert offline.replay(simulate=True).call("GET /orders/107").source == "miss"


def test_an_openapi_operation_gives_the_arguments(offline):
    query = {"name": "customerId", "in": "query", "required": True, "schema": {"type": "string"}}
    paths = {"/invoices": {"get": {"operationId": "invoices", "parameters": [query]}}}
    spec = {"openapi": "3.0.0", "servers": [{"url": "https://api.shop.test"}], "paths": paths}
    (offline.folder / "api.json").write_text(json.dumps(spec))
    offline.settings = {"openapi": ["api.json"]}
    api = widened(offline, [LISTED], {}, {"invoices": {"effect": "read"}})
    assert api.targets == ["/invoices?customerId=c1"]


def test_a_draft_takes_no_widened_read_for_the_agents(offline):
    widened(offline, [exchange(REFUND, {"ok": True})], SHOP)
    cassette_set = offline.replay().session.cassette_set
    assert "get_order" in cassette_set.index.keys_by_tool
    incident = Incident(cassette_set.index.cassettes[0], cassette_set)
    assert [call.name for call, _ in incident._all] == ["refund"]


def test_two_orders_of_one_product_are_no_sign_that_data_moved_on(offline):
    def order(number, count):
        return {"id": number, "lines": [{"product_id": "p1", "count": count}], "next_order_id": 108}

    widened(offline, [exchange("GET /orders/107", order(107, 1))], {"/orders/108": order(108, 2)})
    assert offline.replay().call("GET /orders/108").source == "recorded"


@pytest.mark.parametrize("has_variables", [False, True])
def test_a_graphql_query_is_sent_with_other_values_and_no_mutation_is(offline, has_variables):
    def query(name):
        body = {"query": f'{{ order(id: "{name}") {{ id }} }}'}
        if has_variables:
            body = {"query": "query($n: ID!) { order(id: $n) { id } }", "variables": {"n": name}}
        return request("POST /graphql", body)

    listing = request("POST /graphql", {"query": "{ orders { id } }"})
    write = request("POST /graphql", {"query": 'mutation { cancel(id: "A71") { id } }'})
    run = [
        exchange(listing, {"data": {"orders": [{"id": "A71"}, {"id": "B82"}]}}),
        exchange(query("A71"), {"data": {"order": {"id": "A71"}}}),
        exchange(write, {"data": {"cancel": {"id": "A71"}}}),
    ]

    def answer(sent):
        return response({"data": {"order": {"id": "B82" if b"B82" in sent.body else "A71"}}})

    api = widened(offline, run, answer, {})
    assert query("B82").json() in [sent.json() for sent in api.got]
    assert not any(b"mutation" in sent.body for sent in api.got)
    assert offline.replay().call(query("B82")).source == "recorded"
