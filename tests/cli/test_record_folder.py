"""`record DIR/` as an operator runs it."""

import resource
import signal
import stat
import sys

import pytest

from tests.support.api import wait_until
from tests.support.cli import refusal
from tests.support.store_worker import worker_of
from tooltape.cassette.reader import Cassette
from tooltape.cassette.run_names import cassette_of_run

TOKEN = "/".join(["open", "sesame", "0123456789"])
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def run(name):
    return {"X-Tooltape-Run": name}


def paths(cassette):
    return [exchange.request.path for exchange in Cassette(cassette).exchanges()]


def test_each_way_of_naming_a_run_leads_to_its_cassette(tooltape, api, plain_api):
    api.routes["*"] = plain_api.routes["*"] = {}
    folder = tooltape.folder / "runs"
    traced = {"traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
    with tooltape.record("--idle-seconds", "0.2", cassette="runs/") as proxy:
        proxy.http.get(f"{api.url}/1", headers=run("job-7") | traced)
        proxy.http.get(f"{api.url}/2", headers=traced)
        proxy.http.get(f"{api.url}/3", headers=run("mia@shop-mail.com"))
        proxy.http.get(f"{api.url}/4")
        with proxy.client(proxy=proxy.url.replace("//", "//Job-8:x@")) as client:
            client.get(f"{api.url}/5", headers=traced)
            client.get(f"{plain_api.url}/6")
            wait_until((folder / "job-7.jsonl").exists)
            client.get(f"{api.url}/7", headers=run("job-7"))
    expected = {"job-7": ["/1", "/7"], TRACE: ["/2"], "mia@shop-mail.com": ["/3"]}
    for run_id, calls in (expected | {"Job-8": ["/5", "/6"]}).items():
        assert paths(cassette_of_run(folder, run_id)) == calls
    assert [paths(path) for path in folder.glob("unkeyed.*")] == [["/4"]]
    assert not any("X-Tooltape-Run" in seen.headers for seen in api.seen)
    assert api.seen[1].headers["traceparent"] == traced["traceparent"]
    written = "".join(path.name + path.read_text() for path in folder.iterdir()) + proxy.stderr
    assert "mia" not in written
    assert "x-tooltape-run" not in written.lower()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
    assert "recorded 7 exchanges" in proxy.stderr


def test_after_kill_9_every_exchange_opens_and_the_next_recorder_carries_on(tooltape, api):
    api.routes["*"] = {}
    folder, calls = tooltape.folder / "runs", [f"/{number}" for number in range(10)]
    with tooltape.record(cassette="runs/") as proxy:
        for path in calls:
            for name in "ab":
                proxy.http.get(api.url + path, headers=run(name))
        proxy.stop(signal.SIGKILL)
    assert paths(folder / "a.jsonl") == paths(folder / "b.jsonl") == calls
    with tooltape.record(cassette="runs/") as proxy:
        proxy.http.get(f"{api.url}/more", headers=run("a"))
    assert sorted(path.name for path in folder.iterdir()) == ["a.jsonl", "b.jsonl"]
    assert paths(folder / "a.jsonl") == [*calls, "/more"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_fails_no_call_and_spoils_no_cassette(tooltape, api):
    api.routes["*"] = answer = {"filler": "x " * 500}
    folder = tooltape.folder / "runs"
    with tooltape.record(cassette="runs/") as proxy:

        def call(path, name, room):
            resource.prlimit(worker_of(proxy.process), resource.RLIMIT_FSIZE, (room, -1))
            assert proxy.http.get(api.url + path, headers=run(name)).json() == answer

        for number in range(10):
            call(f"/{number}", "a", 5000)
        assert any("could not be written" in line for line in proxy.process.stderr)
        call("/new", "b", 0)
    assert "7 exchanges not recorded: the cassette could not be written" in proxy.stderr
    assert "1 exchange not recorded: its cassette could not be opened" in proxy.stderr
    assert "1 cassette could not be finished" in proxy.stderr
    assert paths(folder / "a.jsonl") == ["/0", "/1", "/2"]
    with tooltape.record(cassette="runs/"):
        wait_until(lambda: [path.name for path in folder.iterdir()] == ["a.jsonl"])
    assert paths(folder / "a.jsonl") == ["/0", "/1", "/2"]


def test_a_wrapped_command_gets_the_token_and_settings_come_from_the_file(tooltape, plain_api):
    plain_api.routes.update({"GET /fine": {}, "GET /bad": lambda c: c.reply({"m": TOKEN}, 500)})
    tooltape.write("tooltape.yaml", "record: {sample: 0}")
    script = (
        f"curl -sf {plain_api.url}/fine -H 'X-Tooltape-Run: fine' && "
        f"curl -s {plain_api.url}/bad -H 'X-Tooltape-Run: bad'"
    )
    done = tooltape.run("record", "runs/", "--", "sh", "-c", script, env={"TOOLTAPE_TOKEN": TOKEN})
    assert done.returncode == 0, done.stderr
    assert [path.name for path in (tooltape.folder / "runs").iterdir()] == ["bad.jsonl"]
    assert "1 run left out by sampling" in done.stderr
    assert "sesame" not in tooltape.read("runs/bad.jsonl") + done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("runs/ --host 0.0.0.0", "--host 0.0.0.0 would let anyone use this proxy; set TOOLTAPE_"),
        ("runs/ --sample 10", "--sample: it should be less than or equal to 1"),
        ("runs/ --exclude-host https://a.test", "--exclude-host: expected a host such as"),
        ("runs/ --upstream-proxy http://eve:hun/ter@127.0.0.1:1", "the upstream proxy must be"),
        ("tape.jsonl --max-age-days 3", "--max-age-days needs a folder"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_made(tooltape, arguments, message):
    line = refusal(tooltape.run("record", *arguments.split(), "--", "true"))
    assert line.startswith(message)
    assert "hun" not in line
    assert not list(tooltape.folder.iterdir())
