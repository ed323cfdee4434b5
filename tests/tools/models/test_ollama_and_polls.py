"""Model calls that are no POST in OpenAI's manner."""

import json

import pytest

from tests.support.offline import ORIGIN, exchange, request, response

CHAT = {"model": "qwen3", "messages": [{"role": "user", "content": "Refund 1042."}]}
ASKED = {"function": {"name": "refund", "arguments": {"order_id": 1042}}}
PIECES = [
    {"message": {"role": "assistant", "content": "At "}, "done": False},
    {"message": {"role": "assistant", "content": "once.", "tool_calls": [ASKED]}, "done": False},
    {"message": {"content": ""}, "done": True, "prompt_eval_count": 26, "eval_count": 9},
]
LINES = response(
    "".join(json.dumps(piece) + "\n" for piece in PIECES).encode(),
    headers={"Content-Type": "application/x-ndjson"},
)
POLL = "GET /v1/responses/resp_67cb71b351908190a308f3859487620d06981a8637e6bc44"


def test_an_ollama_chat_is_a_model_call_that_streams_by_default(offline):
    offline.record(exchange(request("POST /api/chat", CHAT), LINES))
    run = offline.replay()
    step = run.call("POST /api/chat", CHAT | {"stream": True, "keep_alive": "5m"})
    assert (step.type, step.effect, step.source) == ("model_call", "read", "recorded")
    assert (step.result["content"], step.messages) == ("At once.", CHAT["messages"])
    assert step.requested_tools == [{"id": "refund", **ASKED["function"]}]
    assert step.tokens == {"input": 26, "output": 9, "cached": 0}
    assert run.call("POST /api/chat", CHAT | {"stream": False}).source == "miss"
    assert run.answer.json()["error"].startswith("tooltape: ")

    call = offline.project.catalog().read(request("POST /api/chat", CHAT))
    assert call.result(call.edit_result(LINES, str.upper))["content"] == "AT ONCE."
    assert call.result(call.answer_with("Done."))["content"] == "Done."


@pytest.mark.parametrize(
    ("line", "body", "goes_out"),
    [
        ("POST /api/chat", CHAT, True),
        ("POST /api/generate", {"model": "qwen3", "prompt": "Hi"}, True),
        ("POST /api/embed", {"model": "e", "input": ["Hi"]}, True),
        ("POST /api/chat", {"messages": CHAT["messages"]}, False),
        ("POST /api/chat", CHAT | {"conversation_id": 7}, False),
        ("POST /api/generate", {"model": "invoice", "order": 7}, False),
        (f"{POLL}?stream=true&starting_after=3", None, True),
        (f"{POLL}?action=delete", None, False),
        (POLL.replace("GET", "DELETE"), None, False),
        ("GET /surveys/7/responses/resp_1", None, False),
    ],
)
def test_what_a_live_origin_gets(offline, line, body, goes_out):
    offline.settings = {"live": [ORIGIN]}
    offline.record(exchange("GET /health", {}))
    run = offline.replay()
    assert (run.call(line, body).type == "model_call", bool(run.permit)) == (goes_out, goes_out)


@pytest.mark.parametrize("background", [False, True])
def test_polls_replay_in_order_and_the_last_has_the_answer(offline, background):
    said = {"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    queued = {"model": "gpt-4o", "background": background, "status": "queued", "output": []}
    done = queued | {"status": "completed", "output": [said], "usage": {"input_tokens": 5}}
    offline.record(exchange(POLL, queued), exchange(POLL, done))
    run = offline.replay()
    first, second = run.call(POLL), run.call(POLL)
    assert (first.result["status"], first.tokens) == ("queued", None)
    assert (second.type, second.model, second.result["content"]) == (
        "model_call",
        "gpt-4o",
        "Done.",
    )
    assert bool(second.cost_usd) is background
    assert run.call(POLL[:-1]).source == "miss"
