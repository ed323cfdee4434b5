"""The load checks at a small size: each passes, and fails when it is sabotaged."""

import subprocess
import sys

import pytest

from tests.support.cli import REPOSITORY

SMALL = {
    "trials": "--trials 4 --patience-s 40",
    "calls": "--calls 500 --growth-mb 60",
    "kills": "--kills 2",
    "leftovers": "--trials 4 --recordings 3 --blocks 4 --connections 8",
    "recorder_memory": "--exchanges 500",
}
CAUGHT = {"trials": 9, "calls": 1, "kills": 2, "leftovers": 1, "recorder_memory": 1}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the checks read /proc"),
]


def run(check, *options):
    command = [sys.executable, "-m", f"benchmarks.load.{check}", *SMALL[check].split(), *options]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("check", SMALL)
def test_the_claims_hold(check):
    done = run(check)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("check", SMALL)
def test_sabotage_is_caught(check):
    done = run(check, "--sabotage")
    assert done.returncode == 1
    assert done.stdout.count("FAILED") >= CAUGHT[check], done.stdout + done.stderr
