"""Which calls a trace holds, how each ended, and what is not known of it."""

import json

import pytest

from tests.convert.importers.traces.files import (
    DONE,
    MESSAGES,
    ORDER,
    REQUEST,
    STORY,
    calls,
    exchanges_of,
    model,
    otlp,
    span,
    story,
    tool,
)

REFUND = ("refund", ORDER, DONE)


def failing(message):
    return {"code": 2, "message": message}


def asking(*ids):
    return {"role": "assistant", "tool_calls": [{**REQUEST, "id": one} for one in ids]}


def test_a_call_in_five_spans_is_one(offline):
    spans = (
        model("01", 0, MESSAGES[:2], MESSAGES[2:3]),
        model("02", 0, MESSAGES[:2], MESSAGES[2:3], parent="01"),
        tool("03", 2, 5, call="c1"),
        tool("04", 3, 4, None, None, parent="03"),
        model("05", 6, MESSAGES[:4], MESSAGES[4:]),
    )
    assert story(offline, otlp(*spans)) == STORY


def test_a_request_that_prompts_show_under_another_id_is_one_call(offline):
    prompt = [*MESSAGES[:2], asking("item1"), MESSAGES[3]]
    spans = model("01", 0, MESSAGES[:2], MESSAGES[2:3]), model("02", 4, prompt, MESSAGES[4:])
    assert story(offline, otlp(*spans)) == STORY


def test_two_instrumentations_of_one_call_are_one(offline):
    assert calls(offline, tool("01", 0, 2), tool("02", 0, 2, scope={"name": "other"})) == [REFUND]


@pytest.mark.parametrize(
    "spans",
    [
        [tool("01", 0, 1), tool("02", 2, 3)],
        [tool("01", 0, 3), tool("02", 1, 2)],
        [tool("01", 0, 1, call="c1"), tool("02", 2, 3, call="c1")],
        [tool("01", 0, 5), tool("02", 1, 2, parent="01"), tool("03", 3, 4, None, parent="01")],
    ],
    ids=["in turn", "at once", "retried under one id", "retried inside a wrapper"],
)
def test_two_equal_calls_stay_two(offline, spans):
    assert calls(offline, *spans) == [REFUND, REFUND]


@pytest.mark.parametrize("ids", [("c1", "c2"), ("c1", "c1"), ("", "")])
def test_two_equal_requests_stay_two_whatever_their_ids(offline, ids):
    messages = MESSAGES[1:2]
    for n, one in enumerate(ids):
        messages += [asking(one), {"role": "tool", "tool_call_id": one, "content": f"r{n}"}]
    expected = [("refund", ORDER, "r0"), ("refund", ORDER, "r1")]
    assert story(offline, messages)[1:] == expected
    prompts = [model(f"0{n}", n, messages[:n], messages[n : n + 1]) for n in (1, 3, 5)]
    assert calls(offline, *prompts) == expected


def test_overlapping_calls_keep_their_times(offline):
    one, other = exchanges_of(offline, otlp(tool("02", 1, 2), tool("01", 0, 3)))
    assert (one.order, one.started_at, one.duration_ms) == (0, "2025-06-15T15:06:40.000Z", 3000)
    assert (other.started_at, other.duration_ms) == ("2025-06-15T15:06:41.000Z", 1000)


@pytest.mark.parametrize(
    ("text", "exception", "message"),
    [
        ("shop.RefundError: too late\nby a day", "shop.RefundError", "too late\nby a day"),
        ("KeyError('7')Traceback (most recent call last):\n  File x", "KeyError", "7"),
        ("Traceback (most recent call last):\n  File x\nKeyError: 7", "KeyError", "7"),
        ("timeout must be positive", "Exception", "timeout must be positive"),
    ],
)
def test_an_error_is_stored_with_its_type(offline, text, exception, message):
    (stored,) = exchanges_of(offline, otlp(tool("01", 0, 1, None, status=failing(text))))
    assert stored.response.status == 500
    assert stored.response.json() == {"error": {"exception": exception, "message": message}}


@pytest.mark.parametrize(
    "one",
    [
        tool("01", 0, 30, None, status=failing("httpx.ReadTimeout")),
        tool("01", 0, 30, None, status=failing("Request timed out after 30s")),
        tool("01", 0, None, None),
    ],
)
def test_a_timeout_or_a_call_with_no_end_has_no_answer(offline, one):
    assert calls(offline, one) == [("refund", ORDER, "silence")]


@pytest.mark.parametrize(
    ("result", "stored", "mark"),
    [
        (None, None, "left out"),
        ('{"id": 1, "email": "ann.lee@gma', {"id": 1}, "cut short"),
        ("{'id': 1, 'name': 'Ann", None, "cut short"),
        ("Write to ann.lee@gma... [truncated]", "Write to [truncated]", "cut short"),
        ("Card 4111 1111 11[truncated]n.lee@gmail is", "Card [truncated] is", "cut short"),
        ({"to": "ann.lee@gma... [truncated]"}, {"to": "[truncated]"}, "cut short"),
        ("Customer(note=':)', email='ann.lee@gma", None, "cut short"),
        ("[Document(text='a'), Document(te", None, "cut short"),
        ("__REDACTED__", "__REDACTED__", "redacted"),
    ],
)
def test_a_result_that_is_not_whole_is_marked(offline, result, stored, mark):
    expected = ("refund", ORDER, stored, f"the result was {mark}")
    assert calls(offline, tool("01", 0, 1, result)) == [expected]


@pytest.mark.parametrize("result", [{"truncated": False}, "[1] See the rules...", "714", []])
def test_a_whole_result_is_not_marked(offline, result):
    assert calls(offline, tool("01", 0, 1, result)) == [("refund", ORDER, result)]


def test_content_capture_that_is_off_marks_both_sides(offline):
    hidden = {f"gcp.vertex.agent.{name}": "{}" for name in ("tool_call_args", "tool_response")}
    assert calls(offline, span("01", 0, 1, {"gen_ai.tool.name": "refund", **hidden})) == [
        ("refund", {}, None, "the arguments were left out", "the result was left out")
    ]


def test_the_prompts_make_up_for_what_a_span_cut(offline):
    cut = tool("01", 0, 1, '{"status": "ref', '{"order_', call="c1")
    assert calls(offline, cut, model("02", 2, MESSAGES[:4], MESSAGES[4:])) == [REFUND]


def test_a_request_with_no_answer_is_marked(offline):
    mark = "the call was requested and never answered"
    assert story(offline, MESSAGES[:3])[-1] == ("refund", ORDER, None, mark)


def test_a_repr_is_parsed_and_never_run(offline):
    text = f"[open({str(offline.folder / 'made')!r}, 'w')]"
    assert "open(" in calls(offline, tool("01", 0, 1, text))[0][2]
    assert not (offline.folder / "made").exists()


def test_hand_offs_are_left_out_and_a_final_answer_is_a_message(offline):
    spans = (
        tool("01", 0, 1, {"assistant": "Billing"}, {}, named="transfer_to_billing"),
        tool("02", 2, 3, "moved", {"amount": 5}, named="transfer_to_savings"),
        tool("03", 4, 5, "ok", {"answer": "Done."}, named="final_answer"),
    )
    expected = [("transfer_to_savings", {"amount": 5}, "moved"), ("assistant", "Done.")]
    assert story(offline, otlp(*spans)) == expected


def test_an_agent_used_as_a_tool_adds_its_calls_and_not_its_messages(offline):
    spans = (
        span("00", 0, 9, {"input.value": json.dumps({"question": "Help"})}),
        tool("01", 1, 8, "Done.", {}, named="ask_billing", parent="00"),
        model("02", 2, MESSAGES[:2], MESSAGES[2:3], parent="01"),
        tool("03", 4, 5, call="c1", parent="01"),
    )
    assert story(offline, otlp(*spans)) == [("user", "Help"), ("ask_billing", {}, "Done."), REFUND]


def test_a_prompt_cut_at_the_same_limit_makes_up_for_nothing(offline):
    text = "word " * 200
    told = {"role": "tool", "tool_call_id": "c1", "content": text}
    asked = {"id": "c1", "name": "refund", "arguments": ORDER}
    prompt = {f"gen_ai.prompt.0.tool_calls.0.{key}": value for key, value in asked.items()}
    prompt |= {f"gen_ai.prompt.1.{key}": value for key, value in told.items()}
    spans = (
        tool("01", 0, 1, text, call="c1"),
        span("02", 2, 3, {"llm.request.type": "chat", **prompt}),
    )
    assert calls(offline, *spans) == [("refund", ORDER, text, "the result was cut short")]


def test_a_repr_gives_its_enums_and_times_as_json_would(offline):
    text = (
        "Order(state=<State.PAID: 'paid'>, note='<A.B: 1> (', on=datetime.date(2024, 1, 2), "
        "at=datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.timezone.utc))"
    )
    times = {"on": "2024-01-02", "at": "2024-01-02T03:04:00+00:00"}
    result = {"state": "paid", "note": "<A.B: 1> (", **times}
    assert calls(offline, tool("01", 0, 1, text)) == [("refund", ORDER, result)]


def test_text_at_the_length_limit_loses_its_last_word(offline):
    start = "word " * 18
    cut = ("refund", ORDER, start, "the result was cut short")
    assert calls(offline, tool("01", 0, 1, f"{start}ann.lee@gm")) == [cut]


def test_langfuses_own_attributes_give_the_question_and_the_timeout(offline):
    told = {"type": "tool", "input": ORDER, "level": "ERROR", "status_message": "Read timed out"}
    fields = {f"langfuse.observation.{name}": value for name, value in told.items()}
    root = span("01", 0, 3, {"langfuse.trace.input": "Refund order 7"})
    trace = otlp(root, span("02", 1, 2, fields, parent="01", name="refund"))
    assert story(offline, trace) == [STORY[1], ("refund", ORDER, "silence")]


def test_openinferences_function_call_is_read(offline):
    told = {"role": "assistant", "function_call_name": "refund"}
    told["function_call_arguments_json"] = ORDER
    fields = {f"llm.output_messages.0.message.{name}": value for name, value in told.items()}
    (call,) = calls(offline, span("01", 0, 1, {"openinference.span.kind": "LLM", **fields}))
    assert call[:2] == ("refund", ORDER)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"amount": "500"}, "Successfully transferred $500 to savings"),
        ({"amount": 500}, "Successfully transferred to savings"),
    ],
)
def test_a_transfer_of_money_is_no_hand_off(offline, arguments, told):
    sent = tool("01", 0, 1, told, arguments, named="transfer_to_savings")
    assert calls(offline, tool("02", 2, 3), sent) == [
        ("transfer_to_savings", arguments, told),
        REFUND,
    ]
