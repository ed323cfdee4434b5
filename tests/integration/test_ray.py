import os
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.cli import refusal
from tests.support.seeded import add_case, grades, seeded_project
from tooltape.evals.executors.cluster import RETRIES

pytestmark = [pytest.mark.integration, pytest.mark.timeout(300)]

HEAD = """
import sys
from tooltape.evals.executors import cluster
cluster._SPARE_SUPERVISORS.clear()  # as a cluster that tooltape did not start
with cluster.local_cluster(2) as started:
    print(started["gcs_address"], flush=True)
    sys.stdin.read()
"""
# Its shell's parent is the supervisor, whose parent is the worker.
HANG = """
sleep 1000 &
echo $(cut -d' ' -f4 /proc/$PPID/stat) $PPID $$ $! >{0}.new; mv {0}.new {0}
wait
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have another key and home than the driver, and start outside the project."""
    home = tmp_path_factory.mktemp("cluster")
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    own = {"PATH": os.environ["PATH"], "TOOLTAPE_HOME": str(home), "TOOLTAPE_KEY": "another"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HEAD], cwd=home, env=own | token, **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        yield head.pid, {"RAY_ADDRESS": address, **token, **loopback}


@pytest.fixture(autouse=True)
def project(tooltape, offline):
    seeded_project(tooltape, offline)


def status(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["Z", "0"]


def ancestors(pid):
    while pid := int(status(pid)[1]):
        yield pid


def hanging(marker, driver):
    """The worker, and the processes of its agent."""
    while not marker.exists():
        assert driver.poll() is None, driver.stderr.read()
        time.sleep(0.05)
    worker, *agent = map(int, marker.read_text().split())
    return worker, agent


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_ended(pids):
    eventually(lambda: all(status(pid)[0] == "Z" for pid in pids))


def test_local_sharded_and_ray_evals_give_the_same_grades(tooltape, cluster):
    plan = ("eval", "--trials", 5, "--seed", 7)
    tooltape.run(*plan, "--out", "runs/local")
    expected = grades(tooltape.folder / "runs/local")
    assert {grade["outcome"] for grade in expected.values()} == {"pass", "fail"}
    on_ray = (*plan, "--executor", "ray")
    for done in (
        tooltape.run(*on_ray, "--out", "runs/joined", env=cluster[1]),
        tooltape.run(*on_ray, "--out", "runs/own", "--jobs", 2),
        tooltape.run(*plan, "--shard", "1/2", "--out", "runs/1"),
        tooltape.run(*on_ray, "--shard", "2/2", "--out", "runs/2", env=cluster[1]),
        tooltape.run("merge", "runs/1", "runs/2", "--out", "runs/merged"),
    ):
        assert done.returncode in (0, 1), done.stderr
        assert "Traceback" not in done.stderr
    for way in ("joined", "own", "merged"):
        assert grades(tooltape.folder / "runs" / way) == expected, way


def test_a_worker_gets_a_copy_of_the_project_and_only_the_secrets_allowed(tooltape, cluster):
    tooltape.write("tooltape.yaml", "agent: {command: sh, pass_env: MODEL_KEY}")
    tooltape.write("notes/a.txt", "sent")
    add_case(tooltape, "look", "pwd; cat notes/a.txt; echo; echo ${#MODEL_KEY} ${SHOP_KEY#*-}")
    keys = {"MODEL_KEY": secrets.token_hex(20), "SHOP_KEY": secrets.token_hex(20)}
    done = tooltape.run(
        "eval", "look", "--trials", 1, "--executor", "ray", "--out", "out", env=cluster[1] | keys
    )
    assert done.returncode == 0, done.stderr
    folder, *rest = tooltape.read("out/look/0/answer.txt").split()
    assert not Path(folder).is_relative_to(tooltape.folder)
    assert rest == ["sent", "40", "dummy"]
    eventually(lambda: not Path(folder).parent.exists())


def test_the_trial_of_a_killed_worker_is_retried_and_its_agent_ended(tooltape, cluster):
    head, env = cluster
    marker = tooltape.folder / "pids"
    add_case(tooltape, "slow", f"[ -e {marker} ] && exit 0\n" + HANG.format(marker))
    arguments = ("eval", "slow", "--trials", 2, "--jobs", 1, "--executor", "ray", "--out", "out")
    with tooltape.start(*arguments, env=env) as driver:
        worker, agent = hanging(marker, driver)
        assert head in ancestors(worker)
        os.kill(worker, signal.SIGKILL)
        assert driver.wait() == 0, driver.stderr.read()
    assert [grade["outcome"] for grade in grades(tooltape.folder / "out").values()] == ["pass"] * 2
    assert_ended(agent)


def test_a_trial_whose_workers_all_die_is_an_error(tooltape, cluster):
    head, env = cluster
    marker = tooltape.folder / "pids"
    add_case(tooltape, "slow", HANG.format(marker))
    arguments = ("eval", "slow", "--trials", 1, "--executor", "ray", "--out", "out")
    with tooltape.start(*arguments, env=env) as driver:
        for _ in range(1 + RETRIES):
            worker, _ = hanging(marker, driver)
            assert head in ancestors(worker)
            marker.unlink()
            os.kill(worker, signal.SIGKILL)
        assert driver.wait() == 1, driver.stderr.read()
    assert grades(tooltape.folder / "out")["slow/0"]["outcome"] == "error"


def test_a_program_that_workers_lack_stops_the_eval_in_one_line(tooltape, cluster):
    tooltape.write(".hidden/agent", "#!/bin/sh\n").chmod(0o755)
    done = tooltape.run("eval", "--executor", "ray", "--", ".hidden/agent", env=cluster[1])
    assert refusal(done).startswith("on a Ray worker: .hidden/agent: no such command")


@pytest.mark.parametrize(
    ("is_joined", "number", "code"),
    [(True, signal.SIGINT, 130), (False, signal.SIGINT, 130), (True, signal.SIGKILL, -9)],
)
def test_a_stopped_eval_keeps_finished_trials_and_leaves_no_agent(
    tooltape, cluster, is_joined, number, code
):
    marker, env = tooltape.folder / "pids", cluster[1] if is_joined else {}
    script = f"[ $TOOLTAPE_TRIAL = 0 -o -e {marker} ] && exit 0\n" + HANG.format(marker)
    add_case(tooltape, "slow", script)
    arguments = ("eval", "slow", "--jobs", 1, "--executor", "ray", "--out", "out")
    with tooltape.start(*arguments, env=env, process_group=0) as driver:
        _, agent = hanging(marker, driver)
        os.killpg(driver.pid, number)  # as a terminal does
        assert driver.wait() == code
        assert "Traceback" not in driver.stderr.read()
    assert list(grades(tooltape.folder / "out")) == ["slow/0"]
    assert_ended(agent)
    assert tooltape.run("eval", "--resume", "out").returncode == 0
