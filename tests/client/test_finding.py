"""A function tool finds its run under each command that opens one."""

import ast
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tooltape as package
from tests.embed.test_pytest_plugin import run_pytest
from tests.embed.test_serve import serving
from tests.support.offline import exchange, request
from tooltape.client.protocol import FUNCTIONS

TOOLS = """
import pathlib, tooltape

@tooltape.tool
def refund(order_id: int) -> str:
    with pathlib.Path(__file__).with_name("ran").open("a") as ran:
        ran.write("x")
    return "real"

if __name__ == "__main__":
    print(refund(7))
"""


@pytest.fixture
def agent(tooltape, offline):
    """Runs the tool in a process that tooltape did not start, and gives all that it printed."""
    offline.record(exchange(request(f"POST {FUNCTIONS}/refund", {"order_id": 7}), "recorded"))
    script = tooltape.write("tools.py", TOOLS)

    def run(*options, **variables):
        command = [sys.executable, *options, script]
        done = subprocess.run(command, cwd="/", env=variables, capture_output=True, check=False)
        return (done.stdout + done.stderr).decode().strip()

    return run


def test_beside_a_replay_it_refuses_until_it_joins_or_the_replay_is_killed(tooltape, agent):
    with tooltape.replay() as replay:
        assert f"to join it set TOOLTAPE_URL={replay.url}" in agent()
        assert agent(TOOLTAPE_URL=replay.url) == "recorded"
        replay.stop(signal.SIGKILL)
    assert "cannot be reached" in agent(TOOLTAPE_URL=replay.url)
    assert not (tooltape.folder / "ran").exists()
    assert agent() == "real"


def test_under_serve(tooltape, agent):
    with serving(tooltape) as control:
        opened = control.post("/replays", json={"cassettes": ["tape.jsonl"]}).json()
        assert f"to join it set TOOLTAPE_URL={opened['url']}" in agent()
        assert agent(TOOLTAPE_URL=opened["url"]) == "recorded"
        assert control.delete(f"/replays/{opened['id']}").json()["summary"]["calls"] == 1
        assert agent() == "real"


@pytest.mark.usefixtures("agent")
def test_parallel_trials_each_find_their_own_with_no_variables(tooltape):
    command = ["env", "-i", sys.executable, "tools.py"]
    tooltape.write("tooltape.yaml", json.dumps({"agent": {"command": " ".join(command)}}))
    expect = {"writes": ["refund"], "answer_should_include": "recorded"}
    case = {"instruction": "Refund it.", "cassettes": ["tape.jsonl"], "expect": expect}
    tooltape.write("cases/once.yaml", json.dumps(case))
    done = tooltape.run("eval", "--trials", 3, "--jobs", 3, "--strict")
    assert (done.returncode, "3 of 3" in done.stdout) == (0, True), done.stdout + done.stderr
    assert not (tooltape.folder / "ran").exists()


@pytest.mark.usefixtures("agent")
def test_pytest_records_once_then_replays_and_holds_back_a_wider_fixture(tooltape, monkeypatch):
    monkeypatch.chdir(tooltape.folder)
    tests = """
        import pytest, tools

        @pytest.fixture(scope="module")
        def early():
            tools.refund(1)

        def test_own(tooltape_replay):
            assert tools.refund(8) == "real"
            assert [entry.tool for entry in tooltape_replay.ledger] == ["refund"]

        @pytest.mark.tooltape("tape.jsonl")
        def test_early(early):
            pass
        """
    tooltape.write("test_tools.py", tests)
    for options in (["--tooltape-record"], []):
        output = run_pytest(tooltape, *options)
        assert "1 passed, 1 error" in output
        assert "was held back: a function tool" in output
    assert tooltape.read("ran") == "x"


def test_it_needs_only_the_standard_library(agent, tmp_path):
    source = str(Path(package.__file__).parent.parent)
    said = agent("-S", "-X", "importtime", PYTHONPATH=source)
    assert said.startswith("real")
    assert not {"http.client", "asyncio"} & set(said.split())
    with package.Replay(tmp_path / "tape.jsonl"):
        assert agent("-S", PYTHONPATH=source) == "recorded"


def test_python_3_9_evaluates_no_union_annotation_of_what_it_imports():
    source = Path(package.__file__).parent
    for path in [*source.glob("client/**/*.py"), source / "errors.py", source / "__init__.py"]:
        text = path.read_text(encoding="utf-8")
        ast.parse(text, feature_version=(3, 9))
        assert " | None" not in text or "from __future__ import annotations" in text, path
