import json
import subprocess
import sys
from pathlib import Path

import pytest

from examples import demo
from tests.support.cli import REPOSITORY, read_lines


def run_demo(tooltape, *options):
    command = [sys.executable, "-m", "examples.demo", "--out", tooltape.folder, *options]
    return subprocess.run(
        command, cwd=REPOSITORY, env=tooltape.env, capture_output=True, text=True, check=False
    )


@pytest.mark.slow
def test_the_demo_records_the_incident_and_tells_the_agents_apart(tooltape):
    committed_cassette = (REPOSITORY / "cassettes/double-refund.jsonl").read_bytes()
    done = run_demo(tooltape)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stdout + done.stderr

    summaries = [read_lines(tooltape.folder / f"{name}.trace.jsonl")[-1] for name in demo.AGENTS]
    assert [summary["writes"]["committed"] for summary in summaries] == [2, 1, 1]
    exchanges = tooltape.exchanges("double-refund.jsonl")
    assert [exchange.get("ending") for exchange in exchanges] == [None, None, "late", None, None]
    assert all(exchange["request"]["url"].startswith("https://") for exchange in exchanges)
    assert "nora.lindqvist@" in done.stdout  # the recorded agent got the shop's own answer
    assert "nora.lindqvist@" not in tooltape.read("double-refund.jsonl")
    assert (REPOSITORY / "cassettes/double-refund.jsonl").read_bytes() == committed_cassette

    for name, verdict in (("buggy", "block"), ("fixed", "pass")):
        assert json.loads(tooltape.read(f"{name}/report.json"))["gate"]["verdict"] == verdict
    assert done.stdout.splitlines()[-1].startswith("tooltape view ")
    pages = [line.split()[-1] for line in done.stdout.splitlines()[-6:-4]]
    assert pages == [str(tooltape.folder / name / "report.html") for name in ("buggy", "fixed")]
    assert all(Path(page).is_file() for page in pages)


def test_a_chosen_port_that_is_taken_gets_one_line(tooltape, plain_api):
    done = run_demo(tooltape, "--port", str(plain_api.server_port))
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"port {plain_api.server_port}" in line
    assert "--port" in line
    assert plain_api.connections == 0


@pytest.mark.parametrize(
    ("counts", "code"), [((2, 1, 1), 0), ((1, 1, 1), 1), ((2, 2, 1), 1), ((2, 1, 0), 1)]
)
def test_the_demo_fails_on_any_other_ledger(counts, code):
    assert demo.verdict(dict(zip(demo.AGENTS, counts, strict=True))) == code
