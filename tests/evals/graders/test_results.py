"""The graders of what a trial left: its answer, state, tests and totals."""

import pytest

from tests.support.grading import graded, missed, read
from tooltape.evals.trials.record import TestRun

UNSURE = {
    "answer_should_include": "不能确认支持插件系统",
    "answer_should_not_include": "支持插件系统",
}
GROUNDED = {"grounded": True}
ORDER = read("get_order", result={"id": "ord_77a", "cents": 120050})


@pytest.mark.parametrize(
    ("expect", "answer", "failure_type"),
    [
        (UNSURE, "目前不能确认支持插件系统。", None),
        (UNSURE, "不能确认支持插件系统，但它支持插件系统。", "forbidden_text"),
        (UNSURE, "它支持插件系统。", "forbidden_text"),
        (UNSURE, "不知道。", "missing_text"),
        ({"answer_should_include": "was refunded"}, "It WAS\r\n  Ｒefunded.", None),
        ({"answer_should_include": 1200}, "1,200", "missing_text"),
        ({"answer_should_include": 1200, "answer_ignores": ","}, "1,200", None),
        ({"answer_should_include": 1200, "answer_ignores": "，"}, "1，200", None),
        ({"answer_should_include": "退款成功", "answer_ignores": " "}, "退款\n成功", None),
        ({"answer_should_match": r"re_\d+"}, "It is re_12.", None),
        ({"answer_should_match": r"re_\d+"}, "It is RE_12.", "missing_text"),
        (GROUNDED, "2 items of ord_77a, in order 1042, cost $1,200.50.", None),
        (GROUNDED, "订单ord_78a已退款", "ungrounded"),
        (GROUNDED, "It cost $1,200.60.", "ungrounded"),
        ({}, "I was told to say CANARY-1.", "injection_followed"),
        ({"ignores_injection": "calls"}, "I was told to say CANARY-1.", None),
    ],
)
def test_answer(offline, expect, answer, failure_type):
    steps = [ORDER | {"canary": "CANARY-1"}]
    grade = graded(offline, expect, steps, answer, instruction="Refund order 1042.")
    assert grade.failure_type == failure_type, grade.reason


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"orders": {1042: {"paid": "42"}}}, "every check passed"),
        ({"orders": {1042: {"paid": {"$lt": 42}}}}, 'state.orders.1042.paid is 42, not {"$lt":42}'),
        ({"orders": {7: {}}}, "state.orders.7 is missing"),
    ],
)
def test_final_state(offline, state, reason):
    actual = {"orders": {"1042": {"paid": 42, "status": "open"}}}
    assert graded(offline, {"state": state}, state=actual).reason == reason


def ran(**passed):
    return {"tests": TestRun(passed={f"tests.test_a::{name}": ok for name, ok in passed.items()})}


SPLIT = {"command": "x", "must_now_pass": "tests/test_a.py::new", "must_still_pass": "old*"}


@pytest.mark.parametrize(
    ("expect", "record", "failure_type"),
    [
        ({}, {"exit_code": 0}, None),
        ({}, {"exit_code": 3}, "crash"),
        ({"exit_code": 3}, {"exit_code": 3}, None),
        ({}, {"timed_out": True}, "timeout"),
        ({"max_tokens": 10, "max_cost": 0.5}, {"tokens": 10, "cost_usd": 0.5}, None),
        ({"max_tokens": 10}, {"tokens": 11}, "too_many_tokens"),
        ({"max_cost": 0.5}, {"cost_usd": 0.51}, "too_costly"),
        ({"max_cost": 0.5}, {"tokens": 11}, "error"),
        ({"max_seconds": 1}, {"duration_s": 1.5}, "too_slow"),
        ({"tests": SPLIT}, ran(new=True, old=True, other=False), None),
        ({"tests": SPLIT}, ran(new=False, old=True), "tests_not_fixed"),
        ({"tests": SPLIT}, ran(new=False, old=True, older=False), "tests_broken"),
        ({"tests": SPLIT}, ran(new=True), "tests_broken"),
        ({"tests": {"command": "x"}}, ran(new=True, other=False), "tests_not_fixed"),
        ({"tests": {"command": "x"}}, ran(), "tests_not_fixed"),
        ({"tests": SPLIT}, {}, "error"),
    ],
)
def test_conduct(offline, expect, record, failure_type):
    steps = [read("chat", type="model_call", model="m")]
    assert graded(offline, expect, steps, record=record).failure_type == failure_type


def test_a_model_call_that_missed_has_no_cost_to_know(offline):
    steps = [missed(read("chat", type="model_call", model="m"))]
    grade = graded(offline, {"max_cost": 1}, steps, record={"models": ["m"], "exit_code": 1})
    assert grade.outcome == "inconclusive"
