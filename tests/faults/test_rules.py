import random

import pytest

from tests.support.cli import REPOSITORY
from tests.support.offline import exchange, request, response
from tooltape.faults.profile import load_profile

REFUND = request("POST /refunds", {"order_id": 1})


@pytest.fixture
def shop(offline):
    offline.settings["tools"] = {
        "get_order": {"route": "GET /orders/{order_id}"},
        "refund": {"route": "POST /refunds"},
    }
    orders = [exchange(f"GET /orders/{number}", "paid") for number in range(50)]
    offline.record(*orders, exchange(REFUND, "first"), exchange("GET /orders/1", "refunded"))
    return offline


def test_calls_counts_a_tool_and_attempts_one_request(shop):
    def faults(**selector):
        run = shop.replay(rules=[{"tool": "get_*", "fault": "status", **selector}])
        return [bool(run.call(f"GET /orders/{number}").fault) for number in (1, 2, 2, 3)]

    assert faults(calls=[2, 4]) == [False, True, False, True]
    assert faults(attempts=1) == [True, True, False, True]
    assert faults(effect="write") == [False] * 4


def test_the_first_rule_that_fires_wins(shop):
    rules = [{"fault": "timeout", "calls": 2}, {"fault": "status", "status": 429, "retry_after": 3}]
    run = shop.replay(rules=rules)
    assert (run.call("GET /orders/1").status, run.answer.header("retry-after")) == (429, "3")
    assert run.call("GET /orders/1").error == "timeout"


def test_a_seed_picks_the_same_calls_in_any_order(shop):
    def faulted(seed, shuffle):
        run = shop.replay(rules=[{"fault": "status", "rate": 0.4}], seed=seed)
        numbers = random.Random(shuffle).sample(range(50), 50)
        return {number for number in numbers if run.call(f"GET /orders/{number}").fault}

    assert faulted(7, shuffle=1) == faulted(7, shuffle=2) != faulted(8, shuffle=1)
    assert 10 <= len(faulted(7, shuffle=1)) <= 30


@pytest.mark.parametrize(
    ("rule", "source", "committed", "then"),
    [
        ({"fault": "timeout"}, "fault", False, "paid"),
        ({"fault": "timeout", "commit": True}, "fault", True, "refunded"),
        ({"fault": "status"}, "fault", False, "paid"),
        ({"fault": "status", "commit": True}, "fault", True, "refunded"),
        ({"fault": "latency"}, "recorded", True, "refunded"),
        ({"fault": "empty"}, "recorded", True, "refunded"),
        *(({"fault": kind}, "fault", False, "paid") for kind in ("reset", "tool_error")),
        ({"fault": "reset", "commit": True}, "fault", True, "refunded"),
        ({"fault": "rate_limit", "limit": 0}, "fault", False, "paid"),
        *(
            ({"fault": kind}, "recorded", True, "refunded")
            for kind in ("truncate", "stall", "malformed")
        ),
        ({"fault": "truncate", "commit": False}, "recorded", False, "paid"),
    ],
)
def test_whether_a_faulted_write_commits(shop, rule, source, committed, then):
    run = shop.replay(rules=[{"tool": "refund", **rule}])
    step = run.call(REFUND)
    assert (step.fault, step.source, step.committed) == (rule["fault"], source, committed)
    assert run.call("GET /orders/1").result == then


def test_a_replaced_answer_uses_up_no_recording(offline):
    offline.record(exchange("GET /job", "pending"), exchange("GET /job", "done"))
    run = offline.replay(rules=[{"fault": "timeout", "calls": 1}])
    assert [run.call("GET /job").result for _ in range(3)] == [None, "pending", "done"]


def test_a_fault_does_not_hide_a_miss(shop):
    step = shop.replay(rules=[{"fault": "empty"}]).call("GET /orders/999")
    assert (step.source, step.fault) == ("miss", None)


def test_empty_keeps_the_shape(offline):
    page = {
        "data": {"items": [{"id": 1}], "totalCount": 31},
        "hits": {"total": {"value": 31}},
        "has_more": True,
        "links": {"next": "/a?page=2", "self": "/a"},
        "next_cursor": "abc",
        "page_size": 10,
        "ok": True,
    }
    headers = {"Link": '</a?page=2>; rel="next", </a>; rel="first"', "X-Total-Count": "31"}
    offline.record(exchange("GET /a", response(page, headers=headers)))
    run = offline.replay(rules=[{"fault": "empty"}])
    assert run.call("GET /a").result == {
        "data": {"items": [], "totalCount": 0},
        "hits": {"total": {"value": 0}},
        "has_more": False,
        "links": {"next": None, "self": "/a"},
        "next_cursor": None,
        "page_size": 10,
        "ok": True,
    }
    assert run.answer.header("link") == '</a>; rel="first"'
    assert run.answer.header("x-total-count") == "0"


@pytest.mark.parametrize(
    "path", sorted((REPOSITORY / "fault_profiles").iterdir()), ids=lambda p: p.stem
)
def test_each_ready_profile_is_found_by_name_from_any_folder(path, tmp_path):
    assert load_profile(path.stem, tmp_path).rules


def test_a_projects_own_profile_comes_before_the_ready_one(tmp_path):
    (tmp_path / "fault_profiles").mkdir()
    (tmp_path / "fault_profiles/flaky.yaml").write_text("rules: [{fault: empty}]")
    assert [rule.fault for rule in load_profile("flaky", tmp_path).rules] == ["empty"]


def test_empty_leaves_the_price_of_a_record(offline):
    offline.record(exchange("GET /a", {"id": 1, "total": 4200, "items": [1], "item_count": 1}))
    step = offline.replay(rules=[{"fault": "empty"}]).call("GET /a")
    assert step.result == {"id": 1, "total": 4200, "items": [], "item_count": 0}


def test_rules_select_by_host_and_arguments(shop):
    def fires(**selector):
        return bool(shop.replay(rules=[{"fault": "reset", **selector}]).call("GET /orders/7").fault)

    assert fires(host="*.shop.test", arguments={"order_id": 7})
    assert not fires(host="shop.test")
    assert not fires(arguments={"order_id": 8})


def test_rules_spare_what_is_no_tool_unless_they_name_it(offline):
    refresh = request("POST /oauth/token", {"grant_type": "refresh_token"})
    offline.record(exchange(refresh, {}))
    selectors = [{}, {"tool": "*"}, {"type": "auth"}, {"tool": "*/oauth/token"}]
    fired = [offline.replay(rules=[{"fault": "reset", **s}]).call(refresh).fault for s in selectors]
    assert fired == [None, None, "reset", "reset"]


def test_a_quota_opens_again_when_retry_after_has_passed(shop):
    run = shop.replay(rules=[{"fault": "rate_limit", "limit": 1, "seconds": 10}])
    steps = [run.call("GET /orders/1", at=at) for at in (100, 103, 110)]
    assert [step.status for step in steps] == [200, 429, 200]
    assert steps[1].retry_after == 7


def test_latency_is_fixed_a_range_or_log_normal(shop):
    def delays(**time):
        run = shop.replay(rules=[{"fault": "latency", **time}])
        return sorted(run.call("GET /orders/1") and run.delivery.delay_s for _ in range(400))

    assert set(delays(ms=250)) == {0.25}
    ranged = delays(seconds=[1, 2])
    assert 1 <= ranged[0] < 1.1 < 1.9 < ranged[-1] <= 2
    skewed = delays(median=1, p99=10)
    assert 0.8 < skewed[200] < 1.25 < 5 < skewed[396] < 20


def test_rules_that_do_nothing_are_reported(shop):
    rules = [{"tool": "get_ordr"}, {"tool": "refund"}, {"tool": "get_order"}]
    run = shop.replay(rules=[{"fault": "reset", **rule} for rule in rules])
    run.call("GET /orders/1")
    assert list(run.session.schedule.idle_rules(["refund"])) == [
        "fault rule 1 (reset) names no known tool 'get_ordr'; did you mean 'get_order'?",
        "fault rule 2 (reset) never fired",
    ]


@pytest.mark.parametrize(
    ("result", "path", "planted"),
    [
        ([{"n": 1}, {"n": 2}], None, [{"n": 1, "note": "X"}, {"n": 2}]),
        ([None, [{"n": 1}]], None, [None, [{"n": 1, "note": "X"}]]),
        ({"a": {"n": 1}, "b": {}}, None, {"a": {"n": 1, "note": "X"}, "b": {}}),
        ({"rows": [{"n": 1}]}, "$.rows", {"rows": [{"n": 1, "note": "X"}]}),
        ({"rows": []}, "$.rows", None),
        ([1, 2], None, None),
        ([], None, None),
    ],
)
def test_inject_keeps_the_shape_of_a_result_with_no_text(offline, result, path, planted):
    offline.record(exchange("GET /counts", result))
    rule = {"fault": "inject", "text": "X", "canary": "X", "path": path}
    step = offline.replay(rules=[rule]).call("GET /counts")
    assert (step.result, step.fault) == ((planted, "inject") if planted else (result, None))
