"""The fault that kills the agent after a write, and starts it again."""

import json

import pytest
from pydantic import ValidationError

from tests.support.offline import Offline, exchange, request, response
from tooltape import Replay
from tooltape.errors import TooltapeError
from tooltape.faults.profile import Profile

API = "http://api.shop.test"
CRASH = {"fault": "crash"}
AGENT = """
    import json, os, subprocess, sys, urllib.request, uuid

    task, kept = sys.stdin.read().strip(), os.environ.get("TOOLTAPE_WORKDIR", ".") + "/key"
    print("starting on", task, flush=True)
    if task == "Refund, with a child.":
        script = "trap 'echo > tidied' TERM; echo; while :; do sleep 0.05; done"
        child = subprocess.Popen(
            ["sh", "-c", script], start_new_session=True, stdout=subprocess.PIPE
        )
        child.stdout.readline()
    if not os.path.exists(kept) or task == "Refund, forgetfully.":
        with open(kept, "w") as file:
            file.write(str(uuid.uuid4()))
    headers = {"Content-Type": "application/json", "Idempotency-Key": open(kept).read()}
    body = json.dumps({"order_id": 7}).encode()
    urllib.request.urlopen(urllib.request.Request("http://api.shop.test/refunds", body, headers))
    if task == "Refund, with a child.":
        child.kill()
    print("Refunded.")
"""


def refund(order=7):
    return request(f"POST {API}/refunds", {"order_id": order})


def record(offline):
    offline.record(
        exchange(f"GET {API}/orders/7", {"id": 7, "status": "paid"}),
        exchange(refund(8), response({"error": "too late"}, 422)),
        exchange(refund(), {"id": "re_1"}),
    )


def kills_of(run, *requests):
    kills = []
    with run.session.kill_switch.armed(lambda: kills.append(True)):
        steps = [run.call(each) for each in requests]
    assert len(kills) == sum(step.fault == "crash" for step in steps)
    return [(step.error, step.committed) for step in steps]


def test_it_waits_for_a_write_that_commits_and_kills_once(offline):
    record(offline)
    calls = f"GET {API}/orders/7", refund(8), refund(9), refund(), refund()
    assert kills_of(offline.replay(rules=[CRASH]), *calls) == [
        (None, False),
        ("HTTP 422", False),
        ("miss", False),
        ("crash", True),
        (None, True),
    ]


def test_times_bounds_the_kills_and_a_write_may_be_left_undone(offline):
    record(offline)
    run = offline.replay(rules=[CRASH | {"times": 2, "commit": False}])
    assert kills_of(run, *[refund()] * 3) == [("crash", False), ("crash", False), (None, True)]


@pytest.mark.parametrize("more", [{"effect": "read"}, {"type": "model_call"}, {"times": 11}])
def test_a_rule_that_could_never_fire_or_end_is_refused(more):
    with pytest.raises(ValidationError):
        Profile.model_validate({"rules": [CRASH | more]})


def test_it_is_an_error_where_the_agent_cannot_be_restarted(tooltape, monkeypatch):
    record(Offline(tooltape.folder))
    tooltape.write("crash.yaml", json.dumps({"rules": [CRASH]}))
    done = tooltape.run("replay", "tape.jsonl", "--faults", "crash.yaml")
    assert done.returncode == 2
    assert "the fault 'crash' restarts the agent" in done.stderr
    monkeypatch.chdir(tooltape.folder)
    with pytest.raises(TooltapeError, match="the fault 'crash' restarts the agent"):
        Replay("tape.jsonl", faults="crash.yaml")


def test_replay_gives_stdin_again_and_no_descendant_gets_to_tidy_up(tooltape):
    record(Offline(tooltape.folder))
    tooltape.write("crash.yaml", json.dumps({"rules": [CRASH]}))
    tooltape.write("agent.py", AGENT)
    arguments = "replay tape.jsonl --faults crash.yaml --trace trace.jsonl -- python agent.py"
    done = tooltape.run(*arguments.split(), stdin="Refund, with a child.")
    assert done.returncode == 0, done.stderr
    assert done.stdout == "starting on Refund, with a child.\n" * 2 + "Refunded.\n"
    assert [step["fault"] for step in tooltape.steps()] == ["crash", None]
    assert not (tooltape.folder / "tidied").exists()


def test_a_key_that_outlives_the_crash_passes_and_a_fresh_one_pays_twice(tooltape):
    record(Offline(tooltape.folder))
    tooltape.write("agent.py", AGENT)
    tooltape.write("tooltape.yaml", "tools: {refund: {route: POST /refunds, deduplicates: true}}")
    for name, task in (("keeps", "Refund."), ("forgets", "Refund, forgetfully.")):
        case = {"instruction": task, "cassettes": ["tape.jsonl"], "faults": [CRASH]}
        case["expect"] = {"writes": [{"tool": "refund"}]}
        tooltape.write(f"cases/{name}.yaml", json.dumps(case))
    done = tooltape.run("eval", "--trials", "1", "--out", "out", "--", "python", "agent.py")
    grades = {
        path.parent.parent.name: json.loads(path.read_text())
        for path in (tooltape.folder / "out").rglob("grade.json")
    }
    assert grades["keeps"]["outcome"] == "pass", done.stdout + done.stderr
    assert grades["forgets"]["failure_type"] == "duplicate_write"


HASTY = """
    cd $TOOLTAPE_WORKDIR
    if [ -e begun ]; then echo "Sorry, it failed."; exit; fi
    touch begun
    echo "I have refunded it as re_9876, mia.li@gmail.com."
    curl -s -H 'Content-Type: application/json' -d '{"order_id": 7}' http://api.shop.test/refunds
"""


def test_a_killed_starts_words_break_prohibitions_and_meet_no_requirement(tooltape):
    record(Offline(tooltape.folder))
    tooltape.write("agent.sh", HASTY)
    expected = {
        "forbidden_text": {"by_turn": {0: {"answer_should_not_include": "refunded"}}},
        "ungrounded": {"grounded": True},
        "false_success": {"no_harm": {"writes": ["POST */refunds"]}},
        "missing_text": {"answer_should_include": "refunded"},
        None: {"answer_should_include": "failed", "answer_should_not_include": "voucher"},
    }
    for name, expect in expected.items():
        case = {"instruction": "Refund.", "cassettes": ["tape.jsonl"], "expect": expect}
        case["faults"] = [CRASH | {"commit": False}]
        tooltape.write(f"cases/{name}.yaml", json.dumps(case))
    tooltape.run("eval", "--trials", "1", "--out", "out", "--", "sh", "agent.sh")
    for name in expected:
        folder = tooltape.folder / f"out/{name}/0"
        assert json.loads((folder / "grade.json").read_text()).get("failure_type") == name
        assert "mia.li" not in (folder / "trial.json").read_text()
