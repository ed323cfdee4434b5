"""One widened recording passes the agent that varies, and not its wrong amount."""

import pytest

from tests.docs.reader import Reader

AGENT = "-- python examples/varying_agent.py"
TASK = "'Refund $10 of order 1042.'"


@pytest.mark.slow
def test_one_recording_carries_it(tooltape):
    with Reader(tooltape) as reader:
        reader.copy_examples()
        reader.env["SHOP_TOKEN"] = "any-long-text"
        reader.serve("python -m examples.shop")
        options = "--widen --upstream-ca runs/shop-ca.pem"
        reader.run(f"echo {TASK} | tooltape record cassettes/dented.jsonl {options} {AGENT}")
        reader.run(f"tooltape case new --from cassettes/dented.jsonl --instruction {TASK}")
        assert "3 of 3 trials passed" in reader.run(f"tooltape eval dented {AGENT} --look-around")
        wrong = reader.run(f"tooltape eval dented --trials 1 {AGENT} --whole-total", 1)
        assert "0 of 1 trial passed" in wrong
