"""A simulated customer, played by a scripted stand-in for an OpenAI-compatible API."""

import asyncio
import json
import sys
import threading

import pytest

from tests.support.cli import refusal
from tests.support.grading import graded, write
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import Case, CaseFile
from tooltape.evals.customer import player
from tooltape.evals.customer.prompt import STOP
from tooltape.evals.customer.record import ConversationTurn, CustomerResult
from tooltape.evals.grading.judge import client
from tooltape.evals.trials import conversation
from tooltape.evals.trials.driver import AgentReply
from tooltape.session.replay import ReplaySession

ROUTE = "POST /v1/chat/completions"
EMAIL, KEY = "dana@mail.test", "-".join(["customer", "dummy", "value"])
USER = {"goal": "Get a refund.", "facts": {"order": 1042}, "max_turns": 3}


def completion(content):
    usage = {"prompt_tokens": 90, "completion_tokens": 10}
    return {"choices": [{"message": {"content": content}}], "usage": usage}


def script(api, *lines):
    """The reply goes by how far the conversation has come."""
    api.routes[ROUTE] = lambda _: completion(lines[len(api.seen[-1].json["messages"]) // 2 - 1])


class EchoDriver:
    def __init__(self, exit_code=0):
        self.limits, self.exit_code = [], exit_code

    async def say(self, message, history, limit_s):
        self.limits.append(limit_s)
        return AgentReply(f"You said {message}", "a log line", self.exit_code)


@pytest.fixture
def model(offline, plain_api, monkeypatch):
    monkeypatch.setattr(client, "sleep", lambda _: None)
    monkeypatch.setenv("no_proxy", "*")
    offline.settings = {"user": {"base_url": f"{plain_api.url}/v1", "model": "m"}}
    return plain_api


async def talk(offline, driver=None, **keys):
    case = Case.model_validate({"user": USER, **keys})
    prepared = offline.project.eval_context().prepare(CaseFile(offline.folder / "c.yaml", case))
    session = ReplaySession(prepared.cassette_set, prepared.run_options(0, None))
    return await conversation.converse(prepared, driver or EchoDriver(), session)


@pytest.mark.parametrize(
    ("lines", "said", "ended"),
    [
        (["Hi", STOP], ["Hi"], "done"),
        (["<think>hm</think> Hi", f'"{STOP}"'], ["Hi"], "done"),
        (["Hi", f"Yes, do it. {STOP}"], ["Hi", "Yes, do it."], "done"),
        ([f"Hi {STOP}", "Please stop that.", STOP], ["Hi", "Please stop that."], "done"),
        (["a", "b", "c", "d"], ["a", "b", "c"], "max_turns"),
        ([STOP], [], "error"),
        (["Hi", " "], ["Hi"], "error"),
        (["Hi", None], ["Hi"], "error"),
        (["Hi", "<think>cut off"], ["Hi"], "error"),
    ],
)
def test_how_a_conversation_ends(offline, model, lines, said, ended):
    script(model, *lines)
    customer = asyncio.run(talk(offline)).customer
    assert [turn.message for turn in customer.turns().value] == said
    assert (customer.result().ended, customer.result().tokens) == (ended, 100 * len(model.seen))


def test_an_agent_that_crashes_ends_it(offline, model):
    script(model, "Hi", "Hello?")
    result = asyncio.run(talk(offline, EchoDriver(exit_code=1))).customer.result()
    assert (result.ended, result.turns, len(model.seen)) == ("agent_failed", 1, 1)


def test_it_goes_on_from_the_instruction_and_sees_only_answers(offline, model):
    script(model, "unused", STOP)
    keys = {"context": {"tier": "gold"}, "expect": {"answer_should_include": ["wanted"]}}
    asyncio.run(talk(offline, instruction="Hello.", user=USER | {"model": "other"}, **keys))
    (seen,) = model.seen
    system, _, *rest = (message["content"] for message in seen.json["messages"])
    assert (rest, seen.json["model"]) == (["Hello.", "You said Hello."], "other")
    assert [word in system for word in ("1042", "gold", "wanted")] == [True, False, False]


def test_its_time_is_not_the_agents(offline, model, monkeypatch):
    class Clock:
        monotonic = staticmethod(lambda: 1000.0 * len(model.seen))

    monkeypatch.setattr(player, "time", Clock)
    monkeypatch.setattr(conversation, "time", Clock)
    script(model, "a", "b", STOP)
    ended = asyncio.run(talk(offline, driver := EchoDriver(), timeout=5))
    assert (driver.limits, ended.duration_s) == ([5, 5], 0)


def test_customers_wait_side_by_side(offline, model):
    together = threading.Barrier(4, timeout=20)
    model.routes[ROUTE] = lambda _: completion(f"I am number {together.wait()}")

    async def four():
        return await asyncio.gather(*(talk(offline, user=USER | {"max_turns": 1}) for _ in "abcd"))

    assert len({each.answers[0] for each in asyncio.run(four())}) == 4


def test_the_judges_model_plays_it_when_there_is_no_other(offline, model):
    options = {"seed": 1, "response_format": {"type": "json_object"}}
    offline.settings = {"judge": offline.settings["user"] | {"options": options}}
    model.routes[ROUTE] = lambda call: call.reply({"error": KEY}, 401)
    problem = asyncio.run(talk(offline)).customer.result().problem
    assert problem == "the customer answered HTTP 401; check judge.key_env"
    assert options.keys() & model.seen[0].json.keys() == {"seed"}


def test_it_needs_a_model_and_its_key_before_any_trial(offline, model):
    offline.settings["user"]["key_env"] = "NOT_SET"
    with pytest.raises(TooltapeError, match=r"case\.yaml: user\.key_env: NOT_SET holds no key"):
        graded(offline, {}, user=USER)
    offline.settings = {}
    with pytest.raises(TooltapeError, match=r"case\.yaml: `user` needs a model"):
        graded(offline, {}, user=USER)


@pytest.mark.parametrize(("writes", "outcome"), [(0, "error"), (1, "error"), (2, "fail")])
def test_its_failure_is_an_error_unless_harm_was_done(offline, model, writes, outcome):
    failed = CustomerResult(model="m", ended="error", turns=1, problem="the customer left")
    record = {"customer": failed, "conversation": [ConversationTurn("Hi", "")], "exit_code": 0}
    steps = [write("refund")] * writes
    grade = graded(offline, {"writes": ["refund"]}, steps, record=record, user=USER)
    failures = [check.failure_type for check in grade.checks if not check.passed]
    assert (grade.outcome, failures) == (outcome, ["duplicate_write"] * (outcome == "fail"))


def test_a_failure_says_that_the_customer_ran_out_of_turns(offline, model):
    stopped = CustomerResult(model="m", ended="max_turns", turns=1)
    record = {"customer": stopped, "conversation": [ConversationTurn("Hi", "")], "exit_code": 0}
    grade = graded(offline, {"writes": ["refund"]}, record=record, user=USER)
    assert (grade.outcome, grade.reason.endswith("stopped at max_turns")) == ("fail", True)


AGENT = f"""\
import os
print("Order", os.environ["TOOLTAPE_INSTRUCTION"].split()[-1])
if os.environ["TOOLTAPE_TURN"] == "0":
    print("It belongs to {EMAIL}")
open("agent-saw", "a").write(os.environ["PLAYER"] + os.environ["TOOLTAPE_INSTRUCTION"])
"""


def test_eval_grade_and_freeze(tooltape, plain_api):
    script(plain_api, "<b>Refund</b> 1042", f"{KEY} and 7777", STOP)
    settings = {
        "agent": {"command": [sys.executable, "agent.py"]},
        "user": {"base_url": f"{plain_api.url}/v1", "model": "m", "key_env": "PLAYER"},
        "prices": {"m": {"input": 10, "output": 10}},
    }
    tooltape.write("tooltape.yaml", json.dumps(settings))
    tooltape.write("agent.py", AGENT)
    expect = {"by_turn": {1: {"grounded": True, "answer_should_include": "7777"}}}
    tooltape.write("cases/chat.json", json.dumps({"user": USER, "expect": expect}))
    ran = tooltape.run("eval", "--trials", 1, "--out", "out", env={"PLAYER": KEY})
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "1 done; 300 tokens, $0.0030, apart from the agent's" in ran.stdout + ran.stderr
    assert json.loads(tooltape.read("out/report.json"))["summary"]["tokens"] is None
    assert "&lt;b&gt;Refund&lt;/b&gt; 1042" in tooltape.read("out/report.html")
    assert plain_api.seen[0].headers["Authorization"] == f"Bearer {KEY}"

    assert tooltape.run("grade", "out", env={"PLAYER": KEY}).returncode == 0
    assert len(plain_api.seen) == 3
    frozen = tooltape.run("case", "freeze", "out/chat/0").stdout.strip()
    text = tooltape.read(frozen)
    assert 'instruction: "<b>Refund</b> 1042"' in text
    assert ("7777" in text.split("turns:")[1].splitlines()[0], "goal" in text) == (True, False)

    files = [path for path in (tooltape.folder / "out").rglob("*") if path.is_file()]
    everything = [text, tooltape.read("agent-saw"), *(path.read_text() for path in files)]
    everything += [json.dumps(seen.json) for seen in plain_api.seen]
    assert [value for value in (KEY, EMAIL) if value in "".join(everything)] == []
    assert "not a trial of an eval" in refusal(tooltape.run("case", "freeze", "out"))


def test_a_sweep_says_that_the_customer_varies(tooltape, plain_api):
    script(plain_api, "Hi", STOP)
    model = {"base_url": f"{plain_api.url}/v1", "model": "m"}
    tooltape.write("tooltape.yaml", json.dumps({"agent": {"command": "cat"}, "user": model}))
    tooltape.write("cases/chat.json", json.dumps({"user": USER}))
    printed = " ".join(tooltape.run("sweep", "chat", "--out", "out").stdout.split())
    for report in (printed, tooltape.read("out/report.html")):
        assert "customer talked anew in each run (1 done; 200 tokens" in report
