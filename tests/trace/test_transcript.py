from tests.support.traces import asking, model_step, tool_step, trace_of
from tooltape.tools.models.chat import message, tool_result
from tooltape.trace.transcript import TrialTexts, transcript

SYSTEM, USER = message("system", "Be brief."), message("user", "Refund order 1.")
DONE = message("assistant", "Done.")
REFUND = asking(("a", "refund", {"id": 1}))


def messages_of(*steps, instruction="", answer=""):
    return transcript(trace_of(*steps), TrialTexts(instruction, answer))


def test_without_a_model_each_tool_call_is_a_request_and_its_result():
    assert messages_of(
        tool_step("token", {}, {"ok": True}, type="auth"),
        tool_step("refund", {"id": 1}, error="timeout"),
        instruction="Refund order 1.",
        answer="Done.",
    ) == [
        USER,
        asking(("step_1", "refund", {"id": 1})),
        tool_result("step_1", '{"error":"timeout"}'),
        DONE,
    ]


def test_with_a_model_nothing_is_said_twice_and_local_tools_have_their_results():
    asked = asking(("a", "refund", {"id": 1}), ("b", "add", {"x": 2}))
    history = [SYSTEM, USER, asked, tool_result("a", "paid back"), tool_result("b", "4")]
    assert messages_of(
        model_step([SYSTEM, USER], None, error="HTTP 503"),
        model_step([SYSTEM, USER], asked),
        tool_step("refund", {"id": 1}, {"ok": True}, parent=1),
        model_step(history, DONE),
        instruction="Refund order 1.",
        answer="Done.",
    ) == [*history, DONE]


def test_a_retry_that_the_model_never_saw_is_a_call_of_its_own():
    assert messages_of(
        model_step([USER], REFUND),
        tool_step("refund", {"id": 1}, error="timeout", parent=0),
        tool_step("refund", {"id": 1}, "ok", parent=0),
        model_step([USER, REFUND, tool_result("a", "ok")], DONE),
    ) == [
        USER,
        REFUND,
        tool_result("a", '{"error":"timeout"}'),
        asking(("step_2", "refund", {"id": 1})),
        tool_result("step_2", "ok"),
        DONE,
    ]


def test_parallel_calls_get_their_own_results_in_any_order():
    asked = asking(("a", "get_order", {"id": 1}), ("b", "get_order", {"id": 2}))
    assert messages_of(
        model_step([USER], asked),
        tool_step("get_order", {"id": "2"}, "second", parent=0),
        tool_step("get_order", {"id": "1"}, "first", parent=0),
    ) == [USER, asked, tool_result("a", "first"), tool_result("b", "second")]


def test_a_history_that_restarts_loses_no_call():
    again = message("user", "Once more.")
    first, second = tool_result("a", "one"), tool_result("a", "two")
    assert messages_of(
        model_step([SYSTEM, USER], REFUND),
        model_step([SYSTEM, USER, REFUND, first], DONE),
        model_step([SYSTEM, again], REFUND),
        model_step([SYSTEM, again, REFUND, second], DONE),
    ) == [SYSTEM, USER, REFUND, first, DONE, again, REFUND, second, DONE]
