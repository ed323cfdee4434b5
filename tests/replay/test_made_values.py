"""Ids, times and signatures that the client makes, and their look-alikes that it does not."""

import json
import secrets
import string
from datetime import UTC, datetime, timedelta
from random import Random
from urllib.parse import quote
from uuid import UUID

import pytest

from tests.support.offline import exchange, request, response
from tooltape.evals.cases.patterns import identity
from tooltape.replay.made.slots import replaced

_random = Random(13)
A, B, X, Y = (str(UUID(int=_random.getrandbits(128), version=4)) for _ in range(4))
THEN = datetime(2026, 3, 9, 12, 0, 5, 123456, UTC)
NOW = THEN + timedelta(days=1, minutes=7, microseconds=111)


def then(sent, answer, seconds=0):
    return exchange(sent, answer, started_at=(THEN + timedelta(seconds=seconds)).isoformat())


def replay(offline, **options):
    run = offline.replay(**options)
    run.now = NOW.isoformat()
    return run


def put(doc, text, status=201):
    headers = {"Location": f"https://api.shop.test/docs/{doc}"}
    answer = response({"id": doc, "text": text}, status, headers)
    return then(request(f"PUT /docs/{doc}", {"text": text}), answer)


def get(doc, text):
    return then(f"GET /docs/{doc}", {"id": doc, "text": text})


def refund(answer=None, **fields):
    body = {"order_id": 1042, "amount": 500} | fields
    return then(request("POST /refunds", body), response(answer or {"id": "re_1"} | body, 201))


def send_refund(run, **fields):
    return run.call("POST /refunds", {"order_id": 1042, "amount": 500} | fields)


def test_each_fresh_id_gets_its_own_record_in_any_order(offline):
    offline.record(put(A, "one"), put(B, "two"), get(A, "one"), get(B, "two"))
    run = replay(offline)
    steps = [run.call(f"PUT /docs/{X}", {"text": "one"})]
    assert run.answer.header("location") == f"https://api.shop.test/docs/{X}"
    steps.append(run.call(f"PUT /docs/{Y}", {"text": "two"}))
    steps += [run.call(f"GET /docs/{doc}") for doc in (Y, X)]
    assert [step.source for step in steps] == ["recorded"] * 4
    assert [step.result for step in steps[2:]] == [
        {"id": Y, "text": "two"},
        {"id": X, "text": "one"},
    ]
    assert steps[0].arguments == {"id": X, "text": "one"}


def test_runs_do_not_share_bindings_and_a_read_binds_nothing(offline):
    offline.record(put(A, "one"), get(A, "one"))
    run = replay(offline)
    run.call(f"PUT /docs/{X}", {"text": "one"})
    assert run.call(f"GET /docs/{Y}").source == "miss"
    assert offline.beside(run).call(f"GET /docs/{X}").source == "miss"


def test_an_id_that_was_looked_for_and_then_created_is_the_clients(offline):
    absent = then(f"GET /docs/{A}", response({"error": f"no {A}"}, 404))
    offline.record(absent, put(A, "one", 200), get(A, "one"))
    run = replay(offline)
    steps = [
        run.call(f"GET /docs/{X}"),
        run.call(f"PUT /docs/{X}", {"text": "one"}),
        run.call(f"GET /docs/{X}"),
    ]
    assert [(s.source, s.status) for s in steps] == [("recorded", n) for n in (404, 200, 200)]
    assert steps[0].result == {"error": f"no {X}"}


def test_a_put_that_may_have_replaced_something_is_an_assumption(offline):
    offline.record(put(A, "one", 200), get(A, "one"))
    run = replay(offline)
    step = run.call(f"PUT /docs/{X}", {"text": "one"})
    assert (step.source, step.assumed.setting) == ("approximate", 'ignore: ["id"]')
    step = run.call(f"GET /docs/{X}")
    assert (step.source, step.result["id"]) == ("approximate", X)
    assert replay(offline).call(f"PUT /docs/{A}", {"text": "one"}).source == "recorded"


@pytest.mark.parametrize(
    ("line", "body", "status"),
    [
        ("GET /orders/{}", None, 200),
        ("GET /orders/{}", None, 404),
        ("GET /orders?customer={}", None, 200),
        ("GET /messages?message_id={}", None, 200),
        ("GET /status?request_id={}", None, 200),
        ("DELETE /docs/{}", None, 200),
        ("PUT /accounts/{}", {"plan": "pro"}, 200),
        ("POST /orders/{}/cancel", None, 201),
        ("POST /refunds", {"order_id": "{}", "amount": 5}, 201),
        ("POST /refunds", {"order_id": 7, "payment_id": "{}"}, 201),
        ("POST /refunds", {"id": "{}", "amount": 5}, 201),
        ("POST /transfers", {"from_id": 7, "to": "{}"}, 201),
        ("POST /refunds", {"order": {"id": "{}"}}, 201),
        ("POST /cancel", {"id": "{}"}, 200),
        ("POST /cancel", {"reference": "{}"}, 200),
        ("POST /groups/7/members", {"member_id": "{}"}, 201),
        ("POST /comments", {"parent_comment_id": "{}", "text": "hi"}, 201),
    ],
)
def test_the_id_of_something_that_exists_is_no_variable(offline, line, body, status):
    def sent(value):
        return request(
            line.format(value), json.loads(json.dumps(body).replace('"{}"', f'"{value}"'))
        )

    offline.record(then(sent(A), response({"id": "r_1"}, status)))
    assert replay(offline).call(sent(X)).source == "miss"


def test_an_id_that_was_given_is_no_variable_in_any_field(offline):
    offline.record(then("GET /open", {"refs": [A, B]}), refund(client_ref=A), name="listed.jsonl")
    assert send_refund(replay(offline), client_ref=X).source == "miss"

    offline.recorded = []
    offline.record(then("GET /open", {"refs": [B]}), refund(client_ref=A), put(Y, "one"))
    assert send_refund(replay(offline), client_ref=B).source == "miss"
    assert send_refund(replay(offline, task=f"use {X}"), client_ref=X).source == "miss"
    assert replay(offline, task=f"file {Y}").call(f"PUT /docs/{X}", {"text": "one"}).miss
    assert send_refund(replay(offline), client_ref=X).source == "recorded"
    assert send_refund(replay(offline), client_ref=X, amount=501).source == "miss"


def test_a_miss_shows_the_amount_and_not_the_fresh_values(offline):
    offline.record(refund(client_ref=A, sent_at=THEN.isoformat()))
    step = send_refund(replay(offline), client_ref=X, sent_at=NOW.isoformat(), amount=5)
    assert [difference.field for difference in step.miss.nearest[0].differences] == ["amount"]


_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
GENERATORS = {
    "hex": lambda r: f"{r.getrandbits(128):032x}",
    "prefixed": lambda r: f"ref-1042-{r.getrandbits(48):012x}",
    "ulid": lambda r: "01J" + "".join(r.choices(_CROCKFORD, k=23)),
    "nanoid": lambda r: "".join(r.choices(string.ascii_letters + string.digits + "_-", k=21)),
    "urn": lambda r: f"urn:uuid:{UUID(int=r.getrandbits(128), version=4)}",
}


@pytest.mark.parametrize("generate", GENERATORS.values(), ids=GENERATORS)
def test_the_usual_kinds_of_random_id_bind_and_come_back(offline, generate):
    random = Random(1)
    for number in range(5):
        offline.recorded = []
        offline.record(refund(client_ref=generate(random)), name=f"{number}.jsonl")
        for _ in range(5):
            step = send_refund(replay(offline), client_ref=(own := generate(random)))
            assert (step.source, step.result["client_ref"]) == ("recorded", own)


def test_a_label_leads_a_later_read_to_its_recording(offline):
    found = then(f"GET /lookup?ref={A}", {"note": f"made as {A}"})
    offline.record(refund(client_ref=A), found)
    run = replay(offline)
    send_refund(run, client_ref=X)
    assert run.call(f"GET /lookup?ref={X}").result == {"note": f"made as {X}"}
    assert run.call(f"GET /lookup?ref={Y}").source == "miss"


def test_values_that_do_not_count_are_given_back_too(offline):
    offline.settings = {"tools": {"refund": {"route": "POST /refunds", "ignore": ["tag"]}}}
    sent = request("POST /refunds", {"order_id": 7, "tag": A}, {"X-Request-Id": B})
    listed = then("GET /orders/7", {"refunds": [{"tag": A}]})
    offline.record(then(sent, response({"tag": A}, 201, {"X-Request-Id": B})), listed)
    run = replay(offline)
    step = run.call("POST /refunds", {"order_id": 7, "tag": X}, {"X-Request-Id": Y})
    assert (step.source, step.result, run.answer.header("x-request-id")) == (
        "recorded",
        {"tag": X},
        Y,
    )
    assert run.call("GET /orders/7").result == {"refunds": [{"tag": X}]}


def test_match_makes_a_label_count(offline):
    offline.settings = {"tools": {"refund": {"route": "POST /refunds", "match": ["client_ref"]}}}
    offline.record(refund(client_ref=A))
    assert send_refund(replay(offline), client_ref=X).source == "miss"


@pytest.mark.parametrize("field", ["client_ref", "refund_id"])
@pytest.mark.parametrize(("recorded", "sent"), [((A, A), (X, Y)), ((A, B), (X, X)), ((A,), (X, Y))])
def test_a_repeat_is_recorded_only_if_it_repeats_its_id_as_the_recording_did(
    offline, field, recorded, sent
):
    offline.record(*(refund(**{field: value}) for value in recorded))
    run = replay(offline)
    steps = [send_refund(run, **{field: value}) for value in sent]
    assert [step.source for step in steps] == ["recorded", "approximate"]
    assert [step.result[field] for step in steps] == list(sent)
    assert steps[1].committed
    assert identity(steps[0]) == identity(steps[1])


@pytest.mark.parametrize("field", ["client_ref", "refund_id"])
@pytest.mark.parametrize(("recorded", "sent"), [((A, A), (X, X)), ((A, B), (X, Y))])
def test_a_repeat_like_the_recorded_one_is_recorded(offline, field, recorded, sent):
    offline.record(*(refund(**{field: value}) for value in recorded))
    run = replay(offline)
    assert [send_refund(run, **{field: value}).source for value in sent] == ["recorded"] * 2


def test_simulated_repeats_with_fresh_values_are_the_same_write(offline):
    offline.record(then("GET /orders/1042", {"id": 1042}))
    run = replay(offline, simulate=True)
    later = NOW + timedelta(seconds=1)
    steps = [
        send_refund(run, client_ref=ref, sent_at=at.isoformat(), amount=amount)
        for ref, at, amount in [(X, NOW, 5), (Y, later, 5), (X, NOW, 5), (X, NOW, 6)]
    ]
    assert [identity(step) == identity(steps[0]) for step in steps] == [True, True, True, False]


def test_a_write_that_a_fault_kept_from_the_api_binds_nothing(offline):
    offline.record(put(A, "one"), get(A, "one"))
    run = replay(
        offline, rules=[{"fault": "status", "status": 503, "calls": [1], "effect": "write"}]
    )
    assert run.call(f"PUT /docs/{X}", {"text": "one"}).status == 503
    assert run.call(f"PUT /docs/{Y}", {"text": "one"}).source == "recorded"
    assert [run.call(f"GET /docs/{doc}").source for doc in (X, Y)] == ["miss", "recorded"]


SPELLINGS = {
    "iso": datetime.isoformat,
    "zulu": lambda moment: f"{moment:%Y-%m-%dT%H:%M:%SZ}",
    "naive": lambda moment: f"{moment:%Y-%m-%d %H:%M:%S}",
    "compact": lambda moment: f"{moment:%Y%m%dT%H%M%SZ}",
    "seconds": lambda moment: int(moment.timestamp()),
    "milliseconds": lambda moment: int(moment.timestamp() * 1000),
    "float": datetime.timestamp,
    "date": lambda moment: f"{moment:%Y-%m-%d}",
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_the_present_is_a_variable_and_another_moment_is_not(offline, spell):
    def read(moment):
        return f"GET /rates?at={quote(str(spell(moment)))}"

    offline.record(
        then(read(THEN), {"rate": 2}),
        refund(sent_at=spell(THEN)),
        then("GET /orders/1042", {"refunds": [{"sent_at": spell(THEN)}]}),
    )
    run = replay(offline)
    assert run.call(read(NOW)).source == "recorded"
    step = send_refund(run, sent_at=spell(NOW))
    assert (step.source, step.result["sent_at"]) == ("recorded", spell(NOW))
    assert run.call("GET /orders/1042").result == {"refunds": [{"sent_at": spell(NOW)}]}
    assert replay(offline).call(read(THEN)).source == "recorded"
    assert replay(offline).call(read(NOW + timedelta(days=2))).source == "miss"


def test_reads_that_differ_only_in_a_stamp_still_follow_the_writes(offline):
    def total(moment, nonce):
        return f"GET /total?ts={int(moment.timestamp())}&cb={nonce}"

    later = THEN + timedelta(seconds=9)
    offline.record(then(total(THEN, A), {"n": 0}), refund(), then(total(later, B), {"n": 500}, 9))
    run = replay(offline)
    assert [run.call(total(NOW, nonce)).result["n"] for nonce in (X, Y)] == [0, 0]
    send_refund(run)
    assert run.call(total(NOW, X)).result["n"] == 500


def test_today_comes_back_only_where_it_was_echoed(offline):
    day, today = f"{THEN:%Y-%m-%d}", f"{NOW:%Y-%m-%d}"
    report = {"date": day, "coupon_expires": day, "made": THEN.isoformat()}
    offline.record(then(f"GET /reports/{day}", report), then("GET /trip", {"date": day}))
    run = replay(offline)
    assert run.call(f"GET /reports/{today}").result == report | {"date": today}
    assert run.call("GET /trip").result == {"date": day}


def test_a_date_that_was_chosen_or_given_is_no_variable(offline):
    day, today = f"{THEN:%Y-%m-%d}", f"{NOW:%Y-%m-%d}"
    offline.record(refund(date=day), refund(delivery_date=day), then(f"GET /slots/{today}", {}))
    assert send_refund(replay(offline), delivery_date=today).source == "miss"
    assert send_refund(replay(offline), date=today).source == "recorded"
    assert send_refund(replay(offline, task=f"as of {day}"), date=today).source == "miss"
    assert replay(offline).call(f"GET /slots/{NOW + timedelta(days=1):%Y-%m-%d}").source == "miss"

    offline.recorded = []
    offline.record(then("GET /trip", {"date": day}), refund(date=day), name="given.jsonl")
    assert send_refund(replay(offline), date=today).source == "miss"


def test_a_time_that_the_api_gave_is_no_variable(offline):
    stamp = THEN.isoformat()
    offline.record(then("GET /doc", {"updated_at": stamp}), refund(expected_version=stamp))
    assert send_refund(replay(offline), expected_version=NOW.isoformat()).source == "miss"


def test_a_signature_of_the_time_does_not_count_at_any_depth(offline):
    def signed(moment):
        return {"auth": {"time": int(moment.timestamp()), "hmac": secrets.token_hex(32)}}

    offline.record(refund({"ok": True}, **signed(THEN)))
    assert send_refund(replay(offline), **signed(NOW)).source == "recorded"


@pytest.mark.parametrize(
    "sentence",
    [
        "Today is {:%Y-%m-%d}.",
        "Today is {:%A, %B %d, %Y}.",
        "Now: {:%a, %d %b %Y %H:%M:%S} GMT",
        "Current time: {:%Y-%m-%d %H:%M}",
    ],
)
def test_a_prompt_that_says_the_date_is_answered_a_day_later(offline, sentence):
    def chat(moment, question="Where is order 7?"):
        messages = [
            {"role": "system", "content": "Be brief. " + sentence.format(moment)},
            {"role": "user", "content": question},
        ]
        body = {"model": "gpt-4o", "messages": messages}
        return request("POST https://llm.test/v1/chat/completions", body)

    said = {"choices": [{"message": {"role": "assistant", "content": "On its way."}}]}
    offline.record(then(chat(THEN), said))
    assert replay(offline).call(chat(NOW)).source == "recorded"
    assert replay(offline).call(chat(NOW, "Where is order 8?")).source == "miss"
    assert replay(offline).call(chat(NOW + timedelta(days=3))).source == "miss"


def test_a_prompt_that_quotes_an_echo_is_answered(offline):
    def chat(ref, moment):
        result = json.dumps({"client_ref": ref, "sent_at": moment.isoformat()})
        body = {"model": "m", "messages": [{"role": "user", "content": f"It said {result}"}]}
        return request("POST https://llm.test/v1/chat/completions", body)

    said = {"choices": [{"message": {"role": "assistant", "content": f"Filed as {A}."}}]}
    offline.record(refund(client_ref=A, sent_at=THEN.isoformat()), then(chat(A, THEN), said))
    run = replay(offline)
    send_refund(run, client_ref=X, sent_at=NOW.isoformat())
    step = run.call(chat(X, NOW))
    assert (step.source, step.result["content"]) == ("recorded", f"Filed as {X}.")


def test_soap_with_a_fresh_security_header_is_answered(offline):
    def sent(fresh, at, order=7):
        body = (
            f"<Envelope><Header><MessageID>urn:uuid:{fresh}</MessageID><Security>"
            f'<Timestamp Id="TS-{fresh[::-1]}"><Created>{at.isoformat()}</Created>'
            f"<Expires>{(at + timedelta(minutes=5)).isoformat()}</Expires></Timestamp>"
            f"</Security></Header><Body><Refund><id>{order}</id></Refund></Body></Envelope>"
        )
        return request("POST /soap", body.encode(), {"Content-Type": "text/xml"})

    offline.record(then(sent(A, THEN), {"relates_to": f"urn:uuid:{A}"}))
    assert replay(offline).call(sent(Y, NOW, order=8)).source == "miss"
    step = replay(offline).call(sent(X, NOW))
    assert (step.source, step.result) == ("recorded", {"relates_to": f"urn:uuid:{X}"})


def test_a_member_of_a_batch_binds_its_id(offline):
    def batch(doc, order=A):
        calls = [("create_memo", {"id": doc, "text": "hi"}), ("get_order", {"id": order})]
        members = ({"id": n, "method": m, "params": p} for n, (m, p) in enumerate(calls))
        return request("POST /rpc", [{"jsonrpc": "2.0"} | member for member in members])

    replies = [{"jsonrpc": "2.0", "id": n, "result": {"id": i}} for n, i in enumerate((B, A))]
    offline.record(then(batch(B), replies))
    assert replay(offline).call(batch(X, order=Y)).source == "miss"
    assert replay(offline).call(batch(X)).result == [{"id": X}, {"id": A}]


@pytest.mark.parametrize("hours", [-7, 5.5, 13])
@pytest.mark.parametrize(
    ("field", "spelling", "source"),
    [
        ("sent_at", "%Y-%m-%d %H:%M:%S", "recorded"),
        ("seen", "%Y-%m-%dT%H:%M:%S.%f", "recorded"),
        ("remind", "%Y-%m-%d %H:%M:%S", "miss"),
    ],
)
def test_a_local_time_from_another_zone_is_the_present(offline, hours, field, spelling, source):
    offline.record(refund(**{field: f"{THEN + timedelta(hours=hours, minutes=15):{spelling}}"}))
    assert send_refund(replay(offline), **{field: f"{NOW:{spelling}}"}).source == source
    later = f"{NOW + timedelta(minutes=20):{spelling}}"
    assert send_refund(replay(offline), **{field: later}).source == "miss"


@pytest.mark.parametrize(
    ("sentence", "source"), [("Today is {:%A, %B %d, %Y}.", "recorded"), ("Fly on {:%F}.", "miss")]
)
def test_a_prompt_from_a_zone_where_it_was_tomorrow_already(offline, sentence, source):
    def prompt(day):
        body = {"model": "m", "messages": [{"role": "system", "content": sentence.format(day)}]}
        return request("POST https://llm.test/v1/chat/completions", body)

    offline.record(then(prompt(THEN + timedelta(hours=13)), {"choices": []}))
    run, later = offline.replay(), NOW.astimezone() + timedelta(days=3)
    assert run.call(prompt(later), now=later.isoformat()).source == source


@pytest.mark.parametrize(
    ("spell", "source"),
    [
        (lambda at: request("POST /pay", {"order_id": 7, "amount": int(f"{at:%Y%m%d}")}), "miss"),
        (lambda at: request("POST /pay", {"order_id": 7, "total": int(at.timestamp())}), "miss"),
        (lambda at: request("POST /meet", {"user_id": 7, "start": {"date": f"{at:%F}"}}), "miss"),
        (lambda at: request(f"GET /flights?departure_date={at:%F}"), "miss"),
        (lambda at: request(f"GET /sales?end_date={at:%F}"), "recorded"),
    ],
)
def test_an_amount_or_a_choice_that_looks_like_the_present_is_data(offline, spell, source):
    offline.record(then(spell(THEN), {}))
    assert replay(offline).call(spell(NOW)).source == source


@pytest.mark.parametrize("status", [200, 404])
def test_an_id_in_a_prompt_is_given_though_the_prompt_is_stored_as_a_repeat(offline, status):
    def chat(model):
        messages = [{"role": "user", "content": f"File it as {A}. " + "Be quick about it. " * 60}]
        return request(
            "POST https://llm.test/v1/chat/completions", {"model": model, "messages": messages}
        )

    offline.record(
        then(chat("old"), response({"choices": []}, status)),
        then(chat("new"), {"choices": []}),
        refund(client_ref=A),
    )
    assert "$repeats" in (offline.folder / "tape.jsonl").read_text()
    assert send_refund(replay(offline), client_ref=X).source == "miss"


@pytest.mark.parametrize("started_at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-12:00"])
def test_a_cassette_whose_times_are_placeholders_replays(offline, started_at):
    body = {"model": "m", "messages": [{"role": "user", "content": "What sold best in 2026?"}]}
    sent = request("POST https://llm.test/v1/chat/completions", body)
    offline.record(exchange(sent, {"choices": []}, started_at=started_at))
    assert replay(offline).call(sent).source == "recorded"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ab12, xab12, ab12x, /ab12", "ID, xab12, ab12x, /ID"),
        ("ab12-cd34 cd34", "LONGER OTHER"),
        ("2026-03-09, 2026-03-09 12:00, 2026-03-09T12", "DAY, 2026-03-09 12:00, 2026-03-09T12"),
        ("ab12 12:00", "ID 12:00"),
    ],
)
def test_a_value_is_replaced_only_where_it_stands_whole(text, expected):
    changes = {"ab12": "ID", "ab12-cd34": "LONGER", "cd34": "OTHER", "2026-03-09": "DAY"}
    assert replaced(text, changes) == expected
