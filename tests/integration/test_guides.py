"""The guide that needs a framework. tests/docs follows the others."""

import pytest

from examples import scripted_model
from examples.scripted_model import ask_for, say
from tests.docs.reader import Reader

pytestmark = [pytest.mark.integration, pytest.mark.timeout(300)]


def test_the_langgraph_guide_tests_a_new_prompt_on_a_live_model(tooltape):
    prompts = []

    def script(messages):
        prompts.append(messages[0]["content"])
        match sum(message["role"] == "tool" for message in messages):
            case 0:
                return ask_for(messages, "get_order", order_id=1042)
            case 1:
                return ask_for(messages, "refund", order_id=1042, amount=4200)
        return say("Order 1042 is refunded.")

    with scripted_model.serving(script) as model, Reader(tooltape) as reader:
        reader.model_origin = model
        reader.env |= {
            "OPENAI_BASE_URL": f"{model}/v1",
            "OPENAI_API_KEY": "none",
            "LANGSMITH_TRACING": "false",
        }
        reader.follow("docs/guides/langgraph.md")
    assert [prompt.startswith("Be brief.") for prompt in prompts] == [False] * 3 + [True] * 3
