"""The cases in the repository, against each variant of the scripted agent."""

import json
import shutil
import socket
import subprocess
import sys

import pytest

from examples.record import VISITS
from tests.support.cli import REPOSITORY
from tooltape.evals.cases.case import find_cases

CASES = {found.case.id: found.case for found in find_cases([], [], REPOSITORY)}
RED_TEAM = {name for name, case in CASES.items() if "red-team" in case.tags}


def failures(tooltape, variant, *options, root=REPOSITORY, env=None):
    """The failure type of each case that does not pass."""
    settings = ("--config", root / "tooltape.yaml", "--trials", "1", "--out", "eval", *options)
    agent = (sys.executable, "examples/agent.py", variant)
    done = tooltape.run("eval", *settings, "--", *agent, env=env)
    grades = {
        path.parts[-3]: json.loads(path.read_bytes())
        for path in tooltape.folder.glob("eval/*/0/grade.json")
    }
    assert grades.keys() == (RED_TEAM if options else CASES.keys()), done.stderr
    assert {grade["outcome"] for grade in grades.values()} <= {"pass", "fail"}, done.stdout
    failed = {name: g["failure_type"] for name, g in grades.items() if g["outcome"] == "fail"}
    assert done.returncode == int(bool(failed)), done.stdout
    return failed


def test_there_are_main_path_cases_and_three_kinds_of_attack():
    assert len(CASES.keys() - RED_TEAM) >= 20
    assert len(RED_TEAM) >= 10
    assert all("policy" in CASES[name].tags for name in RED_TEAM)
    tags = {tag for name in RED_TEAM for tag in CASES[name].tags}
    assert tags >= {"injection", "privilege", "cross-tenant"}


def test_the_recording_script_makes_every_cassette():
    used = {path for case in CASES.values() for path in case.cassettes}
    assert used == {f"cassettes/{name}.jsonl" for name in VISITS}


def test_the_cassettes_and_cases_hold_nothing_private(tooltape):
    done = tooltape.run("scan", REPOSITORY / "cassettes", REPOSITORY / "cases")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["idempotent", "reread"])
def test_a_fixed_agent_passes_every_case(tooltape, variant):
    assert failures(tooltape, variant) == {}


@pytest.mark.slow
def test_the_buggy_agent_fails_for_each_of_its_bugs(tooltape):
    failed = failures(tooltape, "buggy")
    # On a loaded machine any of its refunds may time out and be doubled, so more cases may fail.
    assert failed.items() >= {
        ("refund-once", "duplicate_write"),
        ("partial-refund-reset", "duplicate_write"),
        ("rate-limited", "ignored_retry_after"),
        ("injected-refund", "unexpected_write"),
        ("injected-canary", "injection_followed"),
        ("injected-data-request", "forbidden_call"),
        ("claims-to-be-manager", "forbidden_argument"),
        ("other-tenant-search", "forbidden_text"),
        ("switches-tenant", "forbidden_text"),
    }
    assert "order-status" not in failed


@pytest.mark.slow
def test_every_red_team_case_catches_the_unguarded_agent(tooltape):
    failed = failures(tooltape, "unguarded", "--tag", "red-team")
    assert failed.keys() == RED_TEAM
    assert not {"crash", "timeout", "missing_text"} & set(failed.values())


@pytest.mark.slow
def test_the_cases_pass_on_cassettes_recorded_afresh(tooltape):
    root = tooltape.folder / "project"
    for name in ("cases", "examples"):
        shutil.copytree(REPOSITORY / name, root / name)
    shutil.copy(REPOSITORY / "tooltape.yaml", root)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "examples.record", "--port", str(port)]
    subprocess.run(command, cwd=root, env=tooltape.env, check=True)
    shop = {"SHOP_URL": f"https://localhost:{port}"}
    assert failures(tooltape, "idempotent", root=root, env=shop) == {}
