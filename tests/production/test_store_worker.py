"""What is stored, and what is said, when the proxy or its store worker is stopped or killed."""

import os
import signal
import sys
from contextlib import suppress

import httpx
import pytest

from tests.production.test_service import direct, figures
from tests.support.api import wait_until
from tests.support.cli import Serving
from tests.support.store_worker import has_ended, worker_of
from tooltape.cassette.format import CUT_OFF
from tooltape.cassette.reader import Cassette
from tooltape.production.flags import gap_of
from tooltape.wire.limits import MAX_HEADER_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

EMAIL = "ana.reyes@mail.test"
CALLS = [f"/{number}" for number in range(5)]


def paths(cassette):
    return [exchange.request.path for exchange in Cassette(cassette).exchanges()]


def await_storing(recorder):
    wait_until(lambda: direct(recorder, "backlog").json() == {"waiting_exchanges": 0})


@pytest.mark.parametrize(
    ("target", "number", "left"),
    [
        ("tape.jsonl", signal.SIGKILL, "tape.jsonl.partial"),
        ("runs/", signal.SIGKILL, "runs/a.jsonl.partial"),
        ("tape.jsonl", signal.SIGTERM, "tape.jsonl"),
    ],
)
def test_a_signal_to_the_group_loses_nothing_of_a_backlog(
    tooltape, plain_api, target, number, left
):
    plain_api.routes["*"] = {"email": EMAIL}
    with tooltape.start("record", target, process_group=0) as process:
        recorder = Serving(process, tooltape.authority)
        os.kill(worker := worker_of(process), signal.SIGSTOP)
        try:
            for path in CALLS:
                answer = recorder.http.get(plain_api.url + path, headers={"X-Tooltape-Run": "a"})
                assert answer.json() == {"email": EMAIL}
            assert direct(recorder, "backlog").json() == {"waiting_exchanges": len(CALLS)}
        finally:
            recorder.http.close()
            os.killpg(process.pid, number)
            for each in (signal.SIGINT, signal.SIGTERM, signal.SIGCONT):  # as a cgroup gets them
                os.kill(worker, each)
        process.communicate()
    wait_until(lambda: has_ended(worker))
    assert paths(tooltape.folder / left) == CALLS
    assert list(tooltape.folder.rglob("*.jsonl*")) == [tooltape.folder / left]
    assert EMAIL not in tooltape.read(left)


def test_a_worker_that_dies_harms_no_call_and_is_told_everywhere(tooltape, plain_api):
    plain_api.routes["*"] = {}
    with tooltape.record() as recorder:
        recorder.http.get(f"{plain_api.url}/stored")
        await_storing(recorder)
        assert direct(recorder, "storing").status_code == 200
        os.kill(worker := worker_of(recorder.process), signal.SIGSTOP)
        try:
            assert recorder.http.get(f"{plain_api.url}/queued").status_code == 200
        finally:
            os.kill(worker, signal.SIGKILL)
        wait_until(lambda: direct(recorder, "health").json()["status"] == "not_storing")
        assert recorder.http.get(f"{plain_api.url}/after").status_code == 200
        assert direct(recorder, "health").json()["dropped_exchanges"] == 2
        assert direct(recorder, "storing").status_code == 503
        page = figures(direct(recorder, "metrics"))
    assert page["tooltape_storing",] == 0
    assert page["tooltape_dropped_exchanges_total", "sanitizer"] == 2
    assert recorder.code == 1
    assert "this recording is incomplete" in recorder.stderr
    assert "2 exchanges not recorded: the process that stores them died" in recorder.stderr
    assert [path.name for path in tooltape.folder.iterdir()] == ["tape.jsonl.partial"]
    assert (
        "it may lack calls" in tooltape.run("record", "tape.jsonl", "--append", "--", "true").stderr
    )
    assert paths(tooltape.folder / "tape.jsonl") == ["/stored"]
    assert gap_of(tooltape.folder / "tape.jsonl") == CUT_OFF
    fetch = ["curl", "-s", f"{plain_api.url}/more"]
    tooltape.write("tooltape.yaml", 'tools: {more: {route: "GET /more", effect: read}}')
    tooltape.run("replay", "tape.jsonl", "--record-misses", "--", *fetch)
    assert paths(tooltape.folder / "tape.jsonl") == ["/more", "/stored"]  # before any write
    assert gap_of(tooltape.folder / "tape.jsonl") == CUT_OFF


def test_runs_shows_a_run_that_a_dead_worker_cut_off(tooltape, plain_api):
    plain_api.routes["*"] = {}
    with tooltape.record(cassette="runs/") as recorder:
        recorder.http.get(f"{plain_api.url}/stored", headers={"X-Tooltape-Run": "a"})
        await_storing(recorder)
        os.kill(worker_of(recorder.process), signal.SIGKILL)
        wait_until(lambda: direct(recorder, "storing").status_code == 503)
    assert CUT_OFF in tooltape.run("record", "runs/", "--", "true").stderr
    assert tooltape.run("runs", "runs").stdout.split()[-1] == "incomplete"


def test_a_call_that_the_proxy_drops_flags_its_run_alone(tooltape, plain_api):
    plain_api.routes["*"] = {}
    unreplayable = {"X-Tooltape-Run": "a", "X-Long": "x" * (MAX_HEADER_BYTES + 1)}
    with tooltape.record(cassette="runs/") as recorder:
        for headers in (unreplayable, {"X-Tooltape-Run": "a"}, {"X-Tooltape-Run": "b"}):
            with suppress(httpx.TransportError):  # the API may hang up on such a head
                recorder.http.get(f"{plain_api.url}/orders", headers=headers)
    assert "a call is missing" in gap_of(tooltape.folder / "runs/a.jsonl")
    assert paths(tooltape.folder / "runs/b.jsonl") == ["/orders"]
    assert gap_of(tooltape.folder / "runs/b.jsonl") is None
