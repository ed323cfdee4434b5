import socket
from random import Random
from uuid import UUID

import pytest
from msgspec.structs import replace

from tests.handlers.shop import CANCEL, cancel, cancelled, handler, order, read, set_up
from tests.support.offline import exchange, request, response
from tooltape.errors import TooltapeError
from tooltape.handlers import process

WITH_WALLET = CANCEL.replace(
    "    return order", '    world.put("get_wallet", {"cents": 9}, wallet_id=55)\n    return order'
)


@pytest.fixture
def shop(offline):
    set_up(offline)
    offline.record(
        read(1),
        read(1042),
        read(3, "shipped"),
        exchange("GET /orders/4", response({"error": "no such order"}, 404)),
        exchange("GET /wallets/55", {"cents": 0}),
        exchange("GET /wallets/55?expand=1", {"cents": 0, "cards": []}),
        cancelled(1),
        read(1, "cancelled"),
    )
    return offline


@pytest.mark.parametrize("simulate", [False, True])
def test_an_unrecorded_write_is_answered_and_changes_the_read(shop, simulate):
    run = shop.replay(simulate=simulate)
    write, after = run.call(cancel(1042)), run.call("GET /orders/1042")
    assert (write.source, write.status, write.committed) == ("handler", 201, True)
    assert (after.source, after.status, after.result) == ("handler", 200, order(1042, "cancelled"))
    for step in (write, after):
        assert list(map(str, step.handlers)) == [
            "handlers.py:cancel_order reproduces 1 of 1 recording"
        ]
    assert shop.beside(run).call("GET /orders/1042").result == order(1042)


def test_a_recording_of_this_state_wins_and_one_of_another_does_not(shop):
    run = shop.replay()
    assert [run.call(c).source for c in (cancel(1), "GET /orders/1")] == ["recorded"] * 2
    again = run.call(cancel(1))
    assert (again.source, again.status, again.committed) == ("handler", 409, False)
    assert run.call("GET /orders/1").source == "recorded"


def test_a_refusal_changes_nothing_and_a_refused_read_is_passed_on(shop):
    run = shop.replay()
    assert run.call(cancel(3)).result == {"error": "not pending"}
    assert run.call("GET /orders/3").source == "recorded"
    unknown = run.call(cancel(4))
    assert (unknown.source, unknown.status, unknown.result) == (
        "handler",
        404,
        {"error": "no such order"},
    )


def test_a_read_that_nothing_answers_is_named(shop):
    step = shop.replay(simulate=True).call(cancel(77))
    assert step.source == "miss"
    assert "read get_order(order_id=77), which no recording answers" in step.miss.reason
    assert "handlers.py:5" in step.miss.reason


@pytest.mark.parametrize("number", [1, 1042])
def test_a_put_beats_a_recording_that_no_convention_relates_to_the_write(shop, number):
    set_up(shop, WITH_WALLET)
    run = shop.replay()
    run.call(cancel(number))
    wallet = run.call("GET /wallets/55")
    assert (wallet.source, wallet.result) == ("handler", {"cents": 9})
    assert run.call("GET /wallets/55?expand=1").source == "approximate"


def test_a_recorded_write_is_not_repeated_once_a_put_has_changed_its_grounds(offline):
    set_up(
        offline,
        handler(
            'if not world.read("get_wallet", wallet_id=55)["cents"]: raise tooltape.Refused(402)',
            'world.put("get_wallet", {"cents": 0}, wallet_id=55)',
            'return {"order_id": call.arguments["order_id"], "status": "cancelled"}',
        ),
    )
    offline.record(exchange("GET /wallets/55", {"cents": 5}), cancelled(1))
    run = offline.replay()
    assert [(s.source, s.status) for s in map(run.call, (cancel(2), cancel(1)))] == [
        ("handler", 201),
        ("handler", 402),
    ]


def test_a_write_that_a_fault_keeps_from_committing_changes_nothing(shop):
    run = shop.replay(rules=[{"fault": "timeout", "tool": "cancel_order", "commit": False}])
    assert run.call(cancel(1042)).committed is False
    assert run.call("GET /orders/1042").result == order(1042)


def test_a_retry_with_the_same_key_gets_the_first_answer(shop):
    run, key = shop.replay(), {"Idempotency-Key": "k-1"}
    first, retry = (run.call("POST /cancellations", {"order_id": 1042}, key) for _ in range(2))
    assert (retry.source, retry.result, retry.committed) == ("handler", first.result, False)
    assert retry.handlers == first.handlers


def test_puts_follow_the_id_that_the_recording_gave(offline):
    set_up(
        offline,
        handler(
            'made = {"order_id": "o_" + world.new_id(), "at": world.now}',
            'world.put("get_order", made, order_id=made["order_id"])',
            "return made",
        ),
    )
    made = {"order_id": "o_17", "at": "2026-01-02T03:04:05Z"}
    offline.record(exchange(cancel(1), made))
    run = offline.replay()
    assert run.call(cancel(1)).source == "recorded"
    assert run.call("GET /orders/o_17").result == made
    ids = [offline.replay(seed=seed).call(cancel(2)).result["order_id"] for seed in (1, 1, 2)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{}["total"]', "raised KeyError at handlers.py:4: total"),
        ("raise SystemExit(3)", "raised SystemExit at handlers.py:4: 3"),
        ("import os; os._exit(3)", "exited with code 3"),
        ("while True: len('')", "did not finish in time at handlers.py:4"),
        ("import time; time.sleep(999)", "did not finish in time at handlers.py:4"),
        ("return {1, 2}", "raised TypeError: a set is not JSON"),
        ('world.read("cancel_order", order_id=1)', "took the write cancel_order for a read"),
    ],
)
def test_a_broken_handler_makes_a_miss_and_changes_nothing(shop, monkeypatch, line, said):
    if "in time" in said:
        monkeypatch.setattr(process, "LIMIT_S", 0.5)
    set_up(shop, handler('world.put("get_wallet", {"cents": 9}, wallet_id=55)', line))
    run = shop.replay()
    step = run.call(cancel(1042))
    assert (step.source, step.committed) == ("miss", False)
    assert said in step.miss.reason
    assert run.call("GET /wallets/55").result == {"cents": 0}


def test_a_recorded_write_stands_though_its_handler_fails_and_the_step_says_so(shop):
    set_up(shop, handler("raise ValueError"))
    step = shop.replay().call(cancel(1))
    assert (step.source, step.handlers[0].reproduced) == ("recorded", 0)


def test_an_error_is_sanitized_and_a_handler_sees_only_stand_ins(shop):
    secret, email = "sk-" + "a1B2c3D4" * 4, "gwen.abernathy@gmail.com"
    set_up(shop, handler(f'raise ValueError("{secret} {email}", call.arguments["email"][::-1])'))
    reason = shop.replay().call("POST /cancellations", {"email": email}).miss.reason
    assert "ValueError" in reason
    assert not any(value in reason for value in (secret, email, email[::-1]))


def test_a_module_keeps_nothing_between_calls(shop):
    set_up(shop, handler("SEEN.append(1)", "return SEEN") + "SEEN = []\n")
    run = shop.replay()
    assert [each.call(cancel(8)).result for each in (run, shop.beside(run))] == [[1], [1]]


@pytest.mark.parametrize(
    ("code", "said"),
    [(None, "handlers.py is not in"), ("", "no attribute 'cancel_order'"), ("def (", "line 1")],
)
def test_what_cannot_be_loaded_is_an_error_before_the_run(shop, code, said):
    path = shop.folder / "handlers.py"
    path.unlink() if code is None else path.write_text(code)
    with pytest.raises(TooltapeError, match=said):
        shop.replay()


def test_plain_text_stays_plain_text(offline):
    set_up(
        offline,
        handler(
            'if call.arguments["order_id"] > 2: raise tooltape.Refused(400, "no")', 'return "done"'
        ),
    )
    offline.record(exchange(cancel(1), response(b"done", 202, {"Content-Type": "text/plain"})))
    run = offline.replay()
    for number, answer in ((2, (202, b"done")), (3, (400, b"no"))):
        run.call(cancel(number))
        assert (run.answer.status, run.answer.body) == answer


def test_a_read_can_have_a_handler(shop):
    code = (
        CANCEL
        + "def status(call, world): return world.read('get_order', **call.arguments)['status']"
    )
    set_up(shop, code, status={"route": "GET /status/{order_id}", "handler": "handlers.py:status"})
    step = shop.replay().call("GET /status/3")
    assert (step.source, step.result, step.committed) == ("handler", "shipped", False)
    assert str(step.handlers[0]) == "handlers.py:status is unverified: 0 recordings"


def mcp(name, number):
    params = {"name": name, "arguments": {"order_id": number}}
    return request(
        "POST /mcp", {"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": params}
    )


def test_mcp(offline):
    set_up(
        offline, get_order={"effect": "read"}, cancel_order={"handler": "handlers.py:cancel_order"}
    )
    result = {"content": [], "structuredContent": order(7)}
    offline.record(exchange(mcp("get_order", 7), {"jsonrpc": "2.0", "id": 5, "result": result}))
    run = offline.replay()
    assert run.call(mcp("cancel_order", 7)).committed is True
    assert run.call(mcp("get_order", 7)).result == order(7, "cancelled")
    assert run.call(mcp("cancel_order", 7)).committed is False
    assert (run.answer.status, run.answer.json()["result"]["isError"]) == (200, True)


def test_graphql(offline):
    code = CANCEL.replace('"order_id"])\n    if', '"order_id"])["get_order"]\n    if')
    code = code.replace('"get_order", order,', '"get_order", {"get_order": order},')
    set_up(offline, code, get_order={}, cancel_order={"handler": "handlers.py:cancel_order"})
    query = request("POST /graphql", {"query": "{ get_order(order_id: 7) { order_id status } }"})
    write = request("POST /graphql", {"query": "mutation { cancel_order(order_id: 7) { status } }"})
    total = request("POST /graphql", {"query": "{ get_order(order_id: 7) { total } }"})
    offline.record(
        exchange(total, {"data": {"get_order": {"total": 5}}}),
        exchange(query, {"data": {"get_order": order(7)}}),
    )
    run = offline.replay()
    assert run.call(write).result == {"cancel_order": {"status": "cancelled"}}
    assert run.call(query).result == {"get_order": order(7, "cancelled")}
    assert run.call(total).result == {"get_order": {"total": 5}}
    assert run.call(write).committed is False
    assert "not pending" in run.answer.json()["errors"][0]["message"]


def test_a_read_recorded_after_a_further_write_does_not_beat_a_put(offline):
    line = 'world.put("get_wallet", {"cents": call.arguments["order_id"]}, wallet_id=55)'
    set_up(offline, handler(line))
    offline.record(cancelled(1), cancelled(2), exchange("GET /wallets/55", {"cents": 2}))
    run = offline.replay()
    run.call(cancel(1))
    assert run.call("GET /wallets/55").result == {"cents": 1}
    run.call(cancel(2))
    assert run.call("GET /wallets/55").source == "recorded"


def test_a_handler_works_with_an_id_that_the_agent_made(offline):
    set_up(offline, put_order={"route": "PUT /orders/{order_id}"})
    then, now = (str(UUID(bytes=Random(seed).randbytes(16), version=4)) for seed in (1, 2))
    offline.record(exchange(request(f"PUT /orders/{then}", {}), response({}, 201)), read(then))
    run = offline.replay()
    assert run.call(f"PUT /orders/{now}", {}).source == "recorded"
    assert run.call(cancel(now)).result == order(now, "cancelled")
    assert run.call(f"GET /orders/{now}").result == order(now, "cancelled")


def test_a_widened_read_serves_only_where_no_recorded_write_relates_to_it(offline):
    set_up(offline)
    widened = (replace(each, widened=True) for each in (read(1, "cancelled"), read(2)))
    offline.record(cancelled(1), *widened)
    assert offline.replay().call(cancel(2)).result == order(2, "cancelled")
    other = request("POST /cancellations", {"order_id": 1, "fee": 5})
    assert "which no recording answers" in offline.replay().call(other).miss.reason


def test_a_reworded_write_is_the_recordings_and_its_puts_are_made(offline):
    set_up(offline, WITH_WALLET)
    said = ({"order_id": 1, "note": note} for note in ("The box came broken", "It arrived damaged"))
    first, second = (request("POST /cancellations", body) for body in said)
    offline.record(read(1), exchange(first, order(1, "cancelled")))
    run = offline.replay(tolerant=True)
    assert run.call(second).source == "approximate"
    assert run.call("GET /wallets/55").result == {"cents": 9}


def test_results_gives_each_read_that_has_those_arguments_as_it_stands_now(offline):
    code = handler(
        'world.put("search", [3], day=1, shop="b")',
        'return [world.results("search", day=day) for day in (1, 9)]',
    )
    set_up(offline, code, search={"route": "GET /search"})
    offline.record(
        exchange("GET /search?day=1&shop=a", [1]),
        exchange("GET /search?day=1&shop=b", [2]),
        exchange("GET /search?day=1&shop=c", response({"error": "no such shop"}, 404)),
        exchange("GET /search?day=2&shop=a", [4]),
    )
    assert offline.replay().call(cancel(1)).result == [[[1], [3]], []]


def test_results_takes_what_a_write_may_have_changed_but_not_what_it_surely_has(offline):
    code = handler('return [world.results("search"), world.results("get_order")]')
    set_up(offline, code, search={"route": "GET /search"})
    offline.record(cancelled(1), read(1, "cancelled"), exchange("GET /search", [{"order_id": 1}]))
    assert offline.replay().call(cancel(2)).result == [[[{"order_id": 1}]], []]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('world.put("get_ordr", {}, order_id=1)', "(the nearest is get_order)"),
        ('world.read("get_ordr", order_id=1)', "(the nearest is get_order)"),
        ('world.put("get_order", {}, id=1)', "by id, where its recordings have order_id"),
        ('raise ValueError("no recording answers")', "ValueError"),
    ],
)
def test_a_misnamed_read_is_a_miss_whose_cure_is_to_mend_the_handler(shop, line, said):
    set_up(shop, handler(line))
    miss = shop.replay().call(cancel(1042)).miss
    assert said in miss.reason
    assert miss.cure.command == "tooltape verify"


@pytest.mark.parametrize(
    "line",
    [
        "socket.socket().connect(('127.0.0.1', {port}))",
        "urllib.request.urlopen('http://127.0.0.1:{port}/refunds', b'', 1)",
        "subprocess.run(['true'])",
    ],
)
def test_a_handler_makes_no_real_call(shop, line):
    with socket.create_server(("127.0.0.1", 0)) as api:
        line = line.format(port=api.getsockname()[1])
        set_up(shop, handler("import socket, subprocess, urllib.request", line))
        assert "opens no connection" in shop.replay().call(cancel(1042)).miss.reason
        assert not process.is_readable_within(api.fileno(), 0)


def test_each_caller_reads_and_puts_its_own(offline):
    code = handler(
        'cents = world.read("balance")["cents"] + 1',
        'world.put("balance", {"cents": cents})',
        "return cents",
    )
    set_up(offline, code, balance={"route": "GET /balance"})
    ana, ben = ({"Authorization": "Bearer " + name * 6} for name in ("ana1", "ben2"))
    offline.record(
        exchange(request("GET /balance", None, ana), {"cents": 10}),
        exchange(request("GET /balance", None, ben), {"cents": 20}),
    )
    run = offline.replay()
    assert run.call("POST /cancellations", {"order_id": 1}, ben).result == 21
    assert [run.call("GET /balance", None, who).result["cents"] for who in (ana, ben)] == [10, 21]
    assert run.call("POST /cancellations", {"order_id": 2}, ana).result == 11


def test_what_a_failed_handler_would_have_put_is_not_read_as_it_was(offline):
    code = CANCEL.replace("    if order", "    assert 'fee' not in call.arguments\n    if order")
    set_up(offline, code)
    with_fee = request("POST /cancellations", {"order_id": 1, "fee": 5})
    offline.record(read(1), exchange(with_fee, order(1, "cancelled")))
    run = offline.replay()
    assert [run.call(each).source for each in (with_fee, cancel(1))] == ["recorded", "miss"]


@pytest.mark.parametrize(("puts", "source"), [(False, "handler"), (True, "miss")])
def test_a_later_recording_serves_if_the_earlier_writes_handler_leaves_it_alone(
    offline, puts, source
):
    lines = ['wallet = world.read("get_wallet", wallet_id=55)']
    lines += ['world.put("get_wallet", wallet, wallet_id=55)'] * puts
    set_up(offline, handler(*lines, "return {}"))
    offline.record(cancelled(1), exchange("GET /wallets/55", {"last_order_id": 1}))
    assert offline.replay().call(cancel(2)).source == source
