"""A Langfuse export becomes a failing case in two commands."""

import json
import sys

import yaml

EMAIL, SECRET = "maria.keller@gmail.com", "sk-" + "live" + "Zq81" * 8
AGENT = """
import sys
from dataclasses import dataclass
import tooltape

@dataclass
class Order:
    order_id: int
    status: str

@tooltape.tool(effect="read")
def get_order(order_id: int, expand: bool = False) -> Order:
    raise SystemExit("the real tool ran")

@tooltape.tool
def refund(order_id: int, amount: float) -> str:
    raise SystemExit("the real tool ran")

assert get_order(1042).status == "paid"
try:
    refund(1042, 42.0)
except TimeoutError:
    if sys.argv[1] == "retries":
        assert refund(1042, 42.0).startswith("{")
print("The refund is under way.")
"""


def langfuse_export():
    def tool(second, name, arguments, **fields):
        times = {"startTime": f"2026-03-02T10:00:0{second}Z"}
        times["endTime"] = f"2026-03-02T10:00:0{second}.200Z"
        return (
            {"id": f"o{second}", "type": "TOOL", "name": name, "input": arguments} | times | fields
        )

    refund = json.dumps({"order_id": 1042, "amount": 42})
    observations = [
        tool(1, "get_order", {"order_id": 1042}, output='{"order_id": 1042, "status": "paid"}'),
        tool(2, "refund", refund, level="ERROR", statusMessage="TimeoutError: timed out"),
        tool(3, "refund", refund, output={"refund_id": "re_2"}),
    ]
    said = [{"role": "user", "content": f"Refund order 1042 for {EMAIL}, key {SECRET}"}]
    trace = {"id": "t1", "timestamp": "2026-03-02T10:00:00Z", "input": {"messages": said}}
    return trace | {"output": "Refunded.", "observations": observations}


def test_the_draft_fails_the_agent_that_retries_and_passes_the_fixed_one(tooltape, tmp_path):
    (tmp_path / "export.json").write_text(json.dumps(langfuse_export()))
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "tooltape.yaml").write_text("eval: {trials: 1}\n")
    agent = ("--", sys.executable, "agent.py")

    tooltape.run("import", "export.json", "-o", "cassettes/twice.jsonl")
    drafted = tooltape.run("case", "new", "--from", "twice", "--check", *agent, "retries")

    assert "the case fails today, as it should" in drafted.stderr
    assert "duplicate_write: refund" in drafted.stderr
    assert "    get_order: {effect: read}\n" in drafted.stderr
    text = (tmp_path / "cases/twice.yaml").read_text()
    assert not any(value in text + drafted.stderr for value in (EMAIL, SECRET))
    case = yaml.safe_load(text)
    assert case["instruction"].startswith("Refund order 1042 for ")
    refund = {"tool": "refund", "arguments": {"order_id": 1042, "amount": 42}}
    assert case["expect"]["writes"] == [refund]
    assert tooltape.run("eval", "cases/twice.yaml", *agent, "stops").returncode == 0
