"""Tools declared `local`, in each framework's real package, with a scripted model."""

import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

pytestmark = [pytest.mark.integration, pytest.mark.timeout(300)]

DECLARED = ["get_order", "refund", "cancel", "confirm", "both"]
SETTINGS = """
tools:
  get_order: {local: true, effect: read}
  refund: {local: true}
  cancel: {local: true}
  confirm: {local: true}
  both: {local: true}
"""


@pytest.fixture
def model(plain_api):
    """Asks for each tool that the instruction names, again if it fails, and tells all results."""
    ids = count()

    def answer(call):
        messages = call.seen.json["messages"]
        plan = next(m["content"] for m in messages if m["role"] == "user").split()
        results = [m["content"] for m in messages if m["role"] == "tool"]
        done = sum("An error occurred" not in result for result in results)
        message = {"role": "assistant", "content": " | ".join(results)}
        if done < len(plan) and len(results) < 9:
            function = {"name": plan[done], "arguments": '{"order_id": 7}'}
            asked = {"id": f"call_{next(ids)}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [asked]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        head = {"id": "c", "object": "chat.completion", "created": 1, "model": "scripted"}
        return head | {"choices": [choice]}

    plain_api.routes["*"] = answer
    return plain_api


@pytest.fixture(params=["langchain", "agents", "pydantic_ai"])
def agent(request, tooltape, model):
    if request.param == "pydantic_ai" and sys.version_info < (3, 12):
        pytest.skip("Pydantic AI cannot be installed beside tooltape on Python 3.11")
    shutil.copytree(Path(__file__).with_name("local_agents"), tooltape.folder, dirs_exist_ok=True)
    tooltape.write("tooltape.yaml", SETTINGS)
    tooltape.env |= {"MODEL_URL": f"{model.url}/v1", "LANGSMITH_TRACING": "false"}
    return "--", sys.executable, f"with_{request.param}.py"


def ran(tooltape):
    names = tooltape.read("ran.txt").split()
    tooltape.write("ran.txt", "")
    return names


def test_a_replay_runs_no_declared_body_and_a_lost_answer_shows_a_double_write(
    tooltape, agent, model
):
    plan = " ".join([*DECLARED, "undeclared"])
    recorded = tooltape.run("record", "tape.jsonl", *agent, stdin=plan)
    assert recorded.returncode == 0, recorded.stderr
    assert {*ran(tooltape)} == {*DECLARED, "undeclared"}
    assert all(text in recorded.stdout for text in ("it has shipped", "said yes", "4.20"))

    asked = len(model.seen)
    replayed = tooltape.run("replay", "tape.jsonl", "--trace", "trace.jsonl", *agent, stdin=plan)
    assert (replayed.returncode, replayed.stdout) == (0, recorded.stdout), replayed.stderr
    assert (ran(tooltape), len(model.seen)) == (["undeclared"], asked)
    steps = tooltape.steps()
    assert {step["source"] for step in steps} == {"recorded"}
    calls = [step for step in steps if step["type"] == "tool_call"]
    assert [s["tool"] for s in calls if "$resumed" not in s["arguments"]] == DECLARED
    assert all(step["arguments"].keys() - {"$resumed"} == {"order_id"} for step in calls)
    assert [step["effect"] for step in calls if step["tool"] == "both"] == ["read"]

    # The model is live now, so its calls have other ids. It tries a failed refund again.
    tooltape.write("tooltape.yaml", f"{SETTINGS}live: [{model.url}]\n")
    tooltape.write("lost.yaml", "rules: [{tool: refund, fault: reset, commit: true, calls: [1]}]")
    options = "--faults", "lost.yaml", "--trace", "trace.jsonl"
    faulted = tooltape.run("replay", "tape.jsonl", *options, *agent, stdin=plan)
    assert "An error occurred" in faulted.stdout, faulted.stderr
    assert "said yes" in faulted.stdout
    refunds = [line for line in tooltape.summary()["ledger"] if line["tool"] == "refund"]
    assert [line["committed"] for line in refunds] == [True, True]
    assert ran(tooltape) == ["undeclared"]


IN_PROCESS = """
import asyncio, tooltape
from langchain_core.tools import tool
from langchain_core.messages import AIMessage
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

@tool
def refund(order_id: int) -> str:
    "Refund an order."
    return "real"

def test_it():
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([refund]))
    graph = graph.set_entry_point("tools").compile()
    asked = AIMessage("", tool_calls=[{"name": "refund", "args": {"order_id": 7}, "id": "a"}])
    with tooltape.Replay("tape.jsonl") as replay:
        assert graph.invoke({"messages": [asked]})["messages"][-1].content == "stubbed"

        import agents  # only now

        async def body(context, arguments):
            return "real"

        made = agents.FunctionTool("refund", "", {}, body)
        assert asyncio.run(made.on_invoke_tool(None, '{"order_id": 8}')) == "stubbed"
    assert [line.arguments for line in replay.ledger] == [{"order_id": 7}, {"order_id": 8}]
    assert refund.invoke({"order_id": 7}) == "real"
    assert asyncio.run(made.on_invoke_tool(None, "{}")) == "real"
"""


def test_a_replay_in_the_same_process_takes_the_tools_only_while_it_is_open(tooltape, offline):
    offline.record()
    tooltape.write("tooltape.yaml", SETTINGS + "stubs: [{tool: refund, result: stubbed}]")
    tooltape.write("test_it.py", IN_PROCESS)
    command = [sys.executable, "-m", "pytest", "-q", "test_it.py"]
    env = tooltape.env | {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    done = subprocess.run(
        command, cwd=tooltape.folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout


BESIDE = """
import sys, tooltape
from langchain_core.tools import tool

@tool
def refund(order_id: int) -> str:
    "Refund an order."
    return sys.argv[1]

tooltape.wrap_frameworks()
print(refund.invoke({"order_id": 7}))
"""


def test_one_line_joins_an_agent_that_tooltape_did_not_start(tooltape):
    def agent(result, **env):
        command = [sys.executable, "-c", BESIDE, result]
        options = {"cwd": tooltape.folder, "env": tooltape.env | env, "text": True}
        return subprocess.run(command, capture_output=True, check=False, **options)

    tooltape.write("tooltape.yaml", SETTINGS)
    with tooltape.record() as recorder:
        assert agent("recorded", TOOLTAPE_URL=recorder.url).stdout == "recorded\n"
    with tooltape.replay() as replay:
        assert agent("real", TOOLTAPE_URL=replay.url).stdout == "recorded\n"
        assert "the tool did not run" in agent("real").stderr
