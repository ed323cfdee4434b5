"""Tokens and costs, as the providers bill them."""

import json

import pytest

from tests.support.offline import request, response
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

MESSAGES = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
SONNET = "claude-sonnet-4-5"
FOR_AN_HOUR = {
    "cache_creation_input_tokens": 100_000,
    "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 100_000},
}


def billed(path, model, answer, **prices):
    catalog = Catalog(ToolSettings.model_validate({"prices": prices}))
    call = catalog.read(request(f"POST {path}", {"model": model, "messages": MESSAGES}))
    details = call.details(response(answer) if isinstance(answer, dict) else answer)
    return details["tokens"]["input"], details["tokens"]["output"], details["cost_usd"]


@pytest.mark.parametrize(("completion", "total"), [(9, 135), (103, 135)], ids=["xai", "openai"])
def test_reasoning_is_counted_once(completion, total):
    usage = {"prompt_tokens": 32, "completion_tokens": completion, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": 94}
    price = {"input": 0, "output": 1e6}
    assert billed("/v1/chat/completions", "m", {"usage": usage}, m=price) == (32, 103, 103)


@pytest.mark.parametrize("stream", [False, True])
def test_a_compaction_is_billed_by_itself(stream):
    final = {"input_tokens": 23_000, "output_tokens": 1000}
    compaction = {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3500}
    usage = final | {"iterations": [compaction, {"type": "message", **final}]}
    answer = {"role": "assistant", "model": SONNET, "usage": usage}
    if stream:
        events = [{"message": answer | {"usage": final}}, {"usage": usage}]
        body = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
        answer = response(body, headers={"Content-Type": "text/event-stream"})
    # Neither pass is over 200,000 tokens, where this model's rates rise.
    assert billed("/v1/messages", SONNET, answer) == (203_000, 4500, pytest.approx(0.6765))


def test_an_advisor_is_billed_as_its_own_model():
    passes = [{"input_tokens": 10}, {"input_tokens": 1, "model": "large"}]
    answer = {"model": "small", "usage": {"input_tokens": 10, "iterations": passes}}
    small, large = {"input": 1e6}, {"input": 5e6}
    assert billed("/v1/messages", "small", answer, small=small, large=large) == (11, 0, 15)
    assert billed("/v1/messages", "small", answer, small=small) == (11, 0, None)


@pytest.mark.parametrize(
    ("usage", "cost"), [(FOR_AN_HOUR, 0.6), ({"cache_creation_input_tokens": 100_000}, 0.375)]
)
def test_an_hour_in_the_cache_costs_more_than_five_minutes(usage, cost):
    own = {"input": 3, "cache_written": 3.75, "cache_written_1h": 6}
    expected = (100_000, 0, pytest.approx(cost))
    assert billed("/v1/messages", SONNET, {"usage": usage}) == expected
    assert billed("/v1/messages", "m", {"usage": usage}, m=own) == expected


def test_bedrock_names_the_hour_in_its_own_way():
    usage = {"cacheWriteInputTokens": 3, "cacheDetails": [{"ttl": "1h", "inputTokens": 2}]}
    own = {"input": 0, "cache_written": 1e6, "cache_written_1h": 1e7}
    assert billed("/model/m/converse", "m", {"usage": usage}, m=own) == (3, 0, 21)
