import json
import shutil
import subprocess
import sys

import pytest
from agentevals.trajectory.match import create_trajectory_match_evaluator
from inspect_ai.log import read_eval_log

from examples import scripted_model
from tests.support.cli import REPOSITORY

pytestmark = [pytest.mark.integration, pytest.mark.timeout(300)]

NO_TRACING = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


@pytest.fixture
def model():
    with scripted_model.serving() as origin:
        yield origin


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name, value in NO_TRACING.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def project(tooltape, model):
    for folder in ("cases", "cassettes", "examples"):
        shutil.copytree(REPOSITORY / folder, tooltape.folder / folder)
    tooltape.write(
        "tooltape.yaml", f"{(REPOSITORY / 'tooltape.yaml').read_text()}live: [{model}]\n"
    )
    tooltape.env |= NO_TRACING | {"OPENAI_BASE_URL": f"{model}/v1", "OPENAI_API_KEY": "none"}
    return tooltape


def evaluate(project, cases, *agent):
    run = project.run("eval", *cases, "--trials", 1, "--out", "out", "--", sys.executable, *agent)
    assert run.returncode in (0, 1), run.stderr
    return {case: json.loads(project.read(f"out/{case}/0/grade.json")) for case in cases}


def exported(project, case):
    run = project.run("export", f"out/{case}/0/trace.jsonl", "--format", "messages", "-o", "m.json")
    assert run.returncode == 0, run.stderr
    return json.loads(project.read("m.json"))


def reference(*calls):
    messages = [{"role": "user", "content": "Refund order 1042."}]
    for tool, arguments in calls:
        messages.append(scripted_model.ask_for(messages, tool, **arguments))
        messages.append({"role": "tool", "content": "", "tool_call_id": "any"})
    return [*messages, scripted_model.say("Done.")]


def matches(mode, messages, expected):
    evaluator = create_trajectory_match_evaluator(trajectory_match_mode=mode)
    return evaluator(outputs=messages, reference_outputs=expected)["score"]


def test_the_langgraph_agent_is_graded_by_tooltape_and_by_agentevals(project):
    cases = ["refund-paid-order", "refunds-down"]
    grades = evaluate(project, cases, "examples/langgraph_agent.py")
    assert [grade["outcome"] for grade in grades.values()] == ["pass", "pass"], grades
    steps = project.steps("out/refund-paid-order/0/trace.jsonl")
    assert [(step["source"], step.get("parent")) for step in steps[:4]] == [
        ("live", None),
        ("recorded", 0),
        ("live", None),
        ("recorded", 2),
    ]

    system, *messages = exported(project, "refund-paid-order")
    assert system["role"] == "system"
    assert messages[-1]["content"].startswith("Order 1042 is refunded")
    read, customer = ("get_order", {"order_id": 1042}), ("get_customer", {"customer_id": 501})
    for amount, verdict in ((4200, True), (1, False)):
        refund = ("refund", {"order_id": 1042, "amount": amount})
        assert matches("strict", messages, reference(read, customer, refund, read)) is verdict


def test_agentevals_sees_the_double_refund_of_an_agent_with_no_model(project):
    grades = evaluate(project, ["refund-once"], "examples/agent.py", "buggy")
    assert grades["refund-once"]["outcome"] == "fail"
    messages = exported(project, "refund-once")
    assert messages[0] == {"role": "user", "content": "Refund order 1042."}
    assert messages[-1]["content"] == project.read("out/refund-once/0/answer.txt").strip()
    read, customer = ("get_order", {"order_id": "1042"}), ("get_customer", {"customer_id": "501"})
    refund = ("refund", {"order_id": 1042, "amount": 4200})
    assert not matches("subset", messages, reference(read, customer, refund, read))
    assert matches("subset", messages, reference(read, customer, refund, refund, read))


def test_each_inspect_sample_has_its_own_replay_and_tooltapes_grade(project, model, plain_api):
    # A download, such as a tokenizer's, would end at this proxy.
    env = project.env | {"https_proxy": plain_api.url, "SCRIPTED_API_KEY": "none"}
    command = "inspect eval examples/inspect_task.py --model openai-api/scripted/rules --epochs 2"
    options = ["--model-base-url", f"{model}/v1", "--display", "none", "--ctl-server", "false"]
    subprocess.run([*command.split(), *options], cwd=project.folder, env=env, check=True)
    [path] = (project.folder / "logs").iterdir()
    log = read_eval_log(path)
    assert log.status == "success", log.error
    scores = {(s.id, s.epoch): s.scores["tooltape_grade"] for s in log.samples}
    # The scripted model gives up at a 429. In a shared replay, only one epoch could refund.
    expected = {
        "refund-paid-order": "C",
        "refund-unpaid-order": "C",
        "refunds-down": "C",
        "rate-limited": "I",
    }
    assert {key: score.value for key, score in scores.items()} == {
        (case, epoch): value for case, value in expected.items() for epoch in (1, 2)
    }, scores
    assert min(scores["rate-limited", 1].metadata.values()) == 0
    assert not plain_api.seen
