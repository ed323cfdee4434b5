import shutil
import sys

import pytest

from examples import scripted_model
from examples.shop.api import create_app
from examples.shop.server import serving
from examples.shop.store import Store
from tests.support.cli import REPOSITORY

TOKEN = "the-shops-" + "own-token"


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--stream"]], ids=["whole", "streamed"])
def test_the_agent_refunds_an_order_and_replays_without_shop_or_model(tooltape, options):
    shutil.copy(REPOSITORY / "tooltape.yaml", tooltape.folder)
    agent = ["--", sys.executable, REPOSITORY / "examples/openai_agent.py", *options]
    store, authority = Store(), tooltape.folder / "shop-ca.pem"
    with serving(create_app(store, TOKEN), authority) as shop, scripted_model.serving() as model:
        env = {"SHOP_URL": shop, "SHOP_TOKEN": TOKEN, "OPENAI_BASE_URL": f"{model}/v1"}
        given = {"env": env, "stdin": "Refund order 1042."}
        live = tooltape.run("record", "tape.jsonl", "--upstream-ca", authority, *agent, **given)
    assert live.stdout == "Order 1042 is refunded: 42.00 USD to nora.lindqvist@post.test.\n"
    assert len(store.refunds(1042)) == 1

    replayed = tooltape.run("replay", "tape.jsonl", "--trace", "trace.jsonl", *agent, **given)
    assert replayed.returncode == 0, replayed.stderr
    assert replayed.stdout.startswith("Order 1042 is refunded: 42.00 USD to ")
    assert "lindqvist" not in (tooltape.read() + tooltape.read("trace.jsonl")).lower()
    steps = tooltape.steps()
    assert {step["source"] for step in steps} == {"recorded"}
    assert [step["type"] for step in steps[::2]] == ["model_call"] * 5
    assert [(step["tool"], step.get("parent")) for step in steps[1::2]] == [
        ("get_order", 0),
        ("get_customer", 2),
        ("refund", 4),
        ("get_order", 6),
    ]
