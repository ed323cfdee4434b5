"""Each cure is applied, and must then answer the call."""

import html
import json
import shlex

import msgspec
import pytest
import yaml

from tests.support.offline import exchange, request, response
from tooltape.trace.cures import by_usefulness, cures_of
from tooltape.trace.step import Miss

ORDER = {"id": 7, "status": "paid", "customer_id": 31}
REFUND = {"order_id": 7, "amount": 4200}
TOOLS = {"order": {"route": "GET /orders/{order_id}"}, "refund": {"route": "POST /refunds"}}
REF, OTHER_REF = "job-7f3a9c21", "job-90be41d7"


def refund(**fields):
    return request("POST /refunds", REFUND | fields)


def cure_for(offline, *calls, **options):
    *_, step = map(offline.replay(**options).call, calls)
    assert step.source == "miss"
    return step.miss.cure


def paste(offline, cure):
    offline.settings |= yaml.safe_load(cure.setting)


@pytest.mark.parametrize("tools", [{}, {"refund": {"route": "POST /refunds", "ignore": ["x"]}}])
@pytest.mark.parametrize(
    ("then", "now"),
    [
        ({"salt": REF}, {"salt": OTHER_REF}),
        ({"lines": [{"n": 1, "marker": REF}]}, {"lines": [{"n": 1, "marker": OTHER_REF}]}),
        (
            {"meta": {"sentAt": "2020-01-01T09:00:00Z"}},
            {"meta": {"sentAt": "2021-02-02T10:00:00Z"}},
        ),
    ],
)
def test_the_ignore_line_cures_a_label_or_a_stamp_and_spares_the_amount(offline, tools, then, now):
    offline.settings = {"tools": tools}
    offline.record(exchange(refund(**then), {"id": "re_1"}))
    paste(offline, cure_for(offline, refund(**now)))
    step = offline.replay().call(refund(**now))
    assert (step.source, step.tool == "refund") == ("recorded", bool(tools))
    assert offline.replay().call(refund(**now, amount=1)).source == "miss"


@pytest.mark.parametrize(
    ("field", "then", "now"),
    [
        ("amount", 4200, 9900),
        ("order_id", REF, OTHER_REF),
        ("booking_ref", REF, OTHER_REF),
        ("deliver_at", "2020-01-01T09:00:00Z", "2021-02-02T10:00:00Z"),
        ("reference", "pay-55aa66bb", OTHER_REF),
    ],
)
def test_another_amount_or_thing_is_called_a_possible_mistake(offline, field, then, now):
    offline.settings = {"tools": TOOLS}
    offline.record(
        exchange("GET /orders/7", ORDER | {"payment": "pay-55aa66bb"}),
        exchange(refund(**{field: then}), {"id": "re_1"}),
    )
    cure = cure_for(offline, "GET /orders/7", refund(**{field: now}))
    assert (cure.setting, cure.command) == (None, "tooltape handler new refund")
    assert f"({field}), which may be its mistake" in cure.caution


def test_tolerant_is_offered_only_where_it_would_match(offline):
    items = {"data": [{"id": n} for n in range(1, 6)], "has_more": True}
    offline.record(
        exchange("GET /items?limit=5", items),
        exchange(refund(comment="The parcel came broken"), {"id": "re_1"}),
    )
    for call in ("GET /items?limit=2", refund(comment="It was damaged on arrival")):
        options = yaml.safe_load(cure_for(offline, call).setting)
        assert offline.replay(**options).call(call).source == "approximate"
    for call in ("GET /items?limit=50", refund(comment="It was damaged on arrival", amount=1)):
        assert "tolerant" not in cure_for(offline, call).line


def test_wording_and_a_label_together_get_the_ignore_line(offline):
    offline.record(exchange(refund(comment="The parcel came broken", marker=REF), {"id": "re_1"}))
    call = refund(comment="It was damaged on arrival", marker=OTHER_REF)
    paste(offline, cure := cure_for(offline, call))
    assert "tolerant" in cure.text
    assert offline.replay(tolerant=True).call(call).source == "approximate"


@pytest.mark.parametrize("call", [request("GET /stock/9"), request("POST /search", {"q": "mug"})])
def test_an_undeclared_read_is_declared_first_and_then_fetched(offline, call):
    offline.record(exchange("GET /orders/7", ORDER))
    paste(offline, cure_for(offline, call))
    assert cure_for(offline, call).flag == "--record-misses"
    run = offline.replay(record_misses=True)
    run.call(call, live=response({"left": 3}))
    run.session.close()
    assert offline.replay().call(call).source == "recorded"


def test_a_get_that_is_named_like_a_write_is_not_offered_to_the_gateway(offline):
    offline.record(exchange("GET /orders/7", ORDER))
    paste(offline, cure_for(offline, "GET /orders/7/cancel"))
    run = offline.replay(record_misses=True)
    assert (run.call("GET /orders/7/cancel").effect, run.permit) == ("write", None)


def test_the_ignore_line_of_an_mcp_tool_needs_no_route(offline):
    def call(marker):
        params = {"name": "refund", "arguments": REFUND | {"marker": marker}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return request("POST /mcp", body)

    offline.record(exchange(call(REF), {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}))
    paste(offline, cure_for(offline, call(OTHER_REF)))
    assert offline.settings == {"tools": {"refund": {"ignore": ["marker"]}}}
    assert offline.replay().call(call(OTHER_REF)).source == "recorded"


def test_a_read_after_the_recorded_writes_is_widened(offline):
    offline.settings = {"tools": TOOLS}
    offline.record(exchange(refund(), {"id": "re_1"}))
    assert cure_for(offline, refund(), "GET /orders/7").command.startswith("tooltape widen ")


def test_a_read_with_values_that_the_run_saw_is_widened(offline):
    offline.settings = {"tools": {"customer": {"route": "GET /customers/{customer_id}"}}}
    path = offline.record(exchange("GET /orders/7", ORDER), name="it's $mine.jsonl")
    program, command, cassette = shlex.split(cure_for(offline, "GET /customers/31").command)
    assert (program, command, path.samefile(cassette)) == ("tooltape", "widen", True)


def test_a_read_after_a_write_wants_that_writes_handler_or_simulation(offline):
    offline.record(exchange("GET /orders/7", ORDER), exchange(refund(), {"id": "re_1"}))
    cure = cure_for(offline, refund(), "GET /orders/7")
    assert shlex.split(cure.command) == ["tooltape", "handler", "new", "POST api.shop.test/refunds"]
    assert "--simulate" in cure.text
    run = offline.replay(simulate=True)
    assert [run.call(call).source for call in (refund(), "GET /orders/7")][1] == "simulated"


@pytest.mark.parametrize(
    ("body", "command"), [("world.read('order', order_id=8)", "widen"), ("1 / 0", "verify")]
)
def test_a_handler_that_fails_has_a_cure_too(offline, body, command):
    (offline.folder / "rules.py").write_text(f"def refund(call, world):\n    return {body}\n")
    handled = TOOLS["refund"] | {"handler": "rules.py:refund"}
    offline.settings = {"tools": TOOLS | {"refund": handled}}
    offline.record(exchange("GET /orders/7", ORDER))
    assert shlex.split(cure_for(offline, refund()).command)[1] == command


def test_a_call_that_was_recorded_at_another_origin_gets_an_alias(offline):
    offline.record(exchange("GET /orders/7", ORDER))
    assert "aliases" not in cure_for(offline, "GET https://eu.shop.test/stock").line
    paste(offline, cure_for(offline, call := "GET https://eu.shop.test/orders/7"))
    assert offline.replay().call(call).source == "recorded"


def test_a_model_call_goes_live_beside_the_origins_that_are(offline):
    offline.settings = {"live": ["https://a.test"]}
    offline.record(exchange("GET /orders/7", ORDER))
    body = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    call = request("POST https://model.test/v1/chat/completions", body)
    paste(offline, cure_for(offline, call))
    assert offline.settings["live"] == ["https://a.test", "https://model.test"]
    assert offline.replay().call(call, live=response({"choices": []})).source == "live"


def test_the_cure_that_frees_most_trials_comes_before_that_of_most_misses(offline):
    offline.settings = {"tools": TOOLS}
    offline.record(exchange("GET /orders/7", ORDER))
    trials = [[*["GET /orders/8"] * 5, "GET /stock"], [refund()], [refund(), refund()]]
    steps = [list(map(offline.replay().call, calls)) for calls in trials]
    ranked = by_usefulness((cures_of(some), len(some)) for some in steps)
    assert [(count.frees, count.misses) for count in ranked] == [(2, 3), (0, 5), (0, 1)]


def test_a_miss_that_was_stored_without_a_cure_opens():
    assert not msgspec.json.decode('{"reason": "nothing is recorded"}', type=Miss).cure


def test_a_sweep_groups_its_misses_by_cure(tooltape, offline):
    offline.record(exchange("GET http://shop.test/orders/7", ORDER))
    tooltape.write("tooltape.yaml", "agent: {command: 'curl -s http://shop.test/stock'}")
    tooltape.write("cases/a.yaml", "{instruction: Go, cassettes: tape.jsonl, expect: {writes: []}}")
    done = tooltape.run("sweep", "cases/a.yaml", "--out", "out")
    (count,) = json.loads(tooltape.read("out/sweep.json"))["cures"]
    assert count["frees"] == 1
    for text in (done.stdout, html.unescape(tooltape.read("out/report.html"))):
        assert count["cure"]["setting"] in text


def test_no_line_of_any_output_shows_a_secret_or_an_address(tooltape, offline):
    secret, address = "sk_" + "live_" + "a1B2" * 7, "dana.roe@mail.test"
    url = f"http://shop.test/hooks/{secret}/{address}"
    keyed = {"Idempotency-Key": "key-1", "Content-Type": "application/json"}
    offline.record(exchange(request(f"POST {url}", {"n": 1}, keyed), {"id": "re_1"}))
    post = f"curl -s -H 'Idempotency-Key: key-1' --json '{{\"n\": 1}}' {url}"
    other = json.dumps({"n": 2, address: secret})
    script = f"{post}; {post}; curl -s --json '{other}' {url}; curl -s '{url}/x?to={address}'"
    tooltape.write("agent.sh", f"({script}) > /dev/null")
    tooltape.write("tooltape.yaml", "agent: {command: sh agent.sh}")
    case = {"instruction": "Go", "cassettes": "tape.jsonl", "expect": {"max_calls": 9}}
    tooltape.write("cases/a.json", json.dumps(case))
    replay = "replay", "tape.jsonl", "--trace", "trace.jsonl", "--", "sh", "agent.sh"
    runs = [
        tooltape.run(*replay, env={"TOOLTAPE_DEBUG": "1"}),
        tooltape.run("show", "trace.jsonl"),
        tooltape.run("eval", "--trials", 1, "--out", "out"),
    ]
    texts = [run.stdout + run.stderr for run in runs]
    texts += map(tooltape.read, ["trace.jsonl", "out/junit.xml"])
    texts += (tooltape.read(f"out/report.{kind}") for kind in ("md", "html", "json"))
    assert "if that holds, say so in tooltape.yaml: tools:" in texts[0]
    assert "debug: trace.jsonl step 3: cure: " in texts[0]
    assert "deduplicates: true" in texts[2]
    for text in texts:
        assert ("tooltape handler new" in text, "effect: read" in text) == (True, True)
        assert (secret in text, address in text) == (False, False)


def test_a_grouped_caution_names_the_fields_of_all_its_misses_and_no_wording(offline):
    offline.settings = {"tools": TOOLS}
    offline.record(exchange(refund(note="Broken"), {"id": "re_1"}))
    calls = refund(note="Sorry", amount=1), refund(note="Sorry", order_id=8)
    (count,) = cures_of(map(offline.replay(tolerant=True).call, calls))
    assert "(amount, order_id), which may be its mistake" in count.cure.caution


def test_no_fetch_is_offered_of_a_state_that_the_api_has_left(offline):
    offline.settings = {"tools": TOOLS}
    offline.record(exchange(refund(), {"id": "re_1"}), exchange("GET /orders/7", ORDER))
    cure = cure_for(offline, "GET /orders/7")
    assert (cure.line, "before its writes" in cure.text) == (None, True)


def test_no_fetch_is_offered_of_a_read_with_a_stand_in(offline):
    offline.settings = {"tools": {"search": {"route": "GET /search"}}}
    offline.record(exchange("GET /orders/7", ORDER | {"email": "dana.roe@mail.test"}))
    stand_in = offline.replay().call("GET /orders/7").result["email"]
    assert cure_for(offline, f"GET /search?email={stand_in}").flag == "--widen"


FRESH, OTHER_FRESH = "3fd223f5-8867-44c5-9a28-10687ff4ce42", "42017bdf-de0e-4da9-8008-2b5ed15cb11a"


@pytest.mark.parametrize("field", ["refund_ref", "submission_id", "agentRunId", "idem_key"])
def test_a_likely_label_needs_no_cure_and_is_an_assumption(offline, field):
    offline.record(exchange(refund(**{field: FRESH}), {"id": "re_1"}))
    step = offline.replay().call(refund(**{field: OTHER_FRESH}))
    assert (step.source, field in step.assumed.text) == ("approximate", True)


def test_a_fresh_id_under_an_unknown_name_gets_the_ignore_line_with_a_condition(offline):
    offline.record(exchange(refund(stamp_id=FRESH), {"id": "re_1"}))
    paste(offline, cure := cure_for(offline, refund(stamp_id=OTHER_FRESH)))
    assert "only if it makes it up" in cure.text
    assert offline.replay().call(refund(stamp_id=OTHER_FRESH)).source == "recorded"


@pytest.mark.parametrize("field", ["to", "payment_method", "destination", "account_id"])
def test_a_random_id_that_says_where_money_goes_is_never_to_be_ignored(offline, field):
    offline.record(exchange(refund(**{field: FRESH}), {"id": "re_1"}))
    assert cure_for(offline, refund(**{field: OTHER_FRESH})).setting is None
