import asyncio
import json
import os
import pickle
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.handlers.shop import cancelled, read, set_up
from tooltape.evals.cases.case import find_cases
from tooltape.evals.evaluation import plan
from tooltape.evals.executors.bundle import pack, receive
from tooltape.evals.results.folder import start_folder
from tooltape.handlers.process import WAIT
from tooltape.project import load_project
from tooltape.transports.replayer.handler_wait import HandlerWait

AGENT = """
import urllib.request as web
headers = {"Content-Type": "application/json"}
web.urlopen(web.Request("https://api.shop.test/cancellations", b'{"order_id": 2}', headers))
print("done")
"""
WORKER = """
import pickle, sys
from tooltape.evals.executors.bundle import Worker
sys.stdout.buffer.write(Worker(pickle.load(sys.stdin.buffer)).run("cancel", 0))
"""
COUNT = "handlers.py:cancel_order reproduces 1 of 1 recording"


@pytest.fixture
def project(offline, tooltape):
    set_up(offline)
    (offline.folder / "cassettes").mkdir()
    offline.record(read(1), read(2), cancelled(1), name="cassettes/tape.jsonl")
    tooltape.write("agent.py", AGENT)
    settings = offline.settings | {"agent": {"command": "python agent.py"}}
    tooltape.write("tooltape.yaml", json.dumps(settings))
    case = {"instruction": "Cancel 2.", "cassettes": ["cassettes/tape.jsonl"]}
    case["expect"] = {"writes": [{"tool": "cancel_order"}]}
    tooltape.write("cases/cancel.yaml", json.dumps(case))
    return tooltape


def test_verify_and_replay_tell_the_count(project):
    verified = project.run("verify", "--json")
    (result,) = json.loads(verified.stdout)["handlers"]
    assert (verified.returncode, result["reproduced"], result["recordings"]) == (0, 1, 1)
    replayed = project.run("replay", "cassettes/tape.jsonl", "--", "python", "agent.py")
    assert (replayed.returncode, COUNT in replayed.stderr) == (0, True)


def test_every_report_of_an_eval_tells_the_count(project):
    result = project.run("eval", "--trials", "1", "--out", "out")
    assert COUNT in " ".join((result.stdout + result.stderr).split())
    for name in ("report.md", "report.html", "junit.xml"):
        assert COUNT in project.read(f"out/{name}").replace("\\", "")
    report = json.loads(project.read("out/report.json"))
    assert [warning["rule"] for warning in report["warnings"]] == ["handler"]
    assert report["stamps"]["handlers_hash"]


@pytest.mark.slow
def test_a_worker_gets_the_handler_though_git_ignores_it(project):
    project.write(".gitignore", "handlers.py\n")
    subprocess.run(["git", "init", "-q"], cwd=project.folder, env=project.env, check=True)
    context = load_project(project.folder / "tooltape.yaml").eval_context(["true"])
    cases = [context.prepare(file) for file in find_cases([], [], project.folder)]
    planned = start_folder(project.folder / "out", plan(cases, 1, 0, isolated=False))
    bundle = replace(pack(cases, planned), command=[sys.executable, "agent.py"])
    done = subprocess.run(
        [sys.executable, "-c", WORKER], input=pickle.dumps(bundle), capture_output=True, check=True
    )
    assert receive(done.stdout, project.folder / "got").record.handlers[0].reproduced == 1


@pytest.mark.slow
def test_a_sweep_tells_the_count(project):
    result = project.run("sweep", "cases/cancel.yaml", "--out", "out")
    assert COUNT in " ".join((result.stdout + result.stderr).split())
    assert json.loads(project.read("out/sweep.json"))["handlers"][0]["reproduced"] == 1


def test_another_run_is_served_while_one_waits_for_its_handler():
    reading, writing = os.pipe()

    @contextmanager
    def waiting():
        yield WAIT.get()(reading, 30)

    @contextmanager
    def freeing():
        yield os.write(writing, b"x")

    async def both():
        return await asyncio.gather(HandlerWait().enter(waiting()), HandlerWait().enter(freeing()))

    first, second = asyncio.run(both())
    with first as was_freed, second:
        assert was_freed
    os.close(reading)
    os.close(writing)


def test_verify_fails_if_there_was_nothing_to_compare(project, offline):
    offline.record(read(1), name="reads.jsonl")
    verified = project.run("verify", "reads.jsonl")
    assert (verified.returncode, "nothing was verified" in verified.stderr) == (1, True)
