"""tooltape's own bugs are told with their place and never their data; so are its decisions."""

import asyncio
import json
import re
import subprocess
import sys

import pytest
import uvloop

from tests.support.offline import exchange, request
from tooltape.diagnostics import InternalErrors

SECRET = "-".join(["not", "for", "any", "log"])
EMAIL = "dana@customer-mail.com"
GET = "curl -s http://shop.test/orders/7"
BROKEN = {
    "choosing": "tooltape.replay.chooser.Chooser.choose",
    "sending": "tooltape.transports.replayer.response_sender._headers",
    "connecting": "tooltape.transports.replayer.connect_protocol.ConnectProtocol._hand_over",
}


@pytest.fixture
def with_a_bug(tooltape, offline):
    """Runs the command line with one function broken."""
    offline.record(exchange("GET http://shop.test/orders/7", {"status": "paid"}))

    def run(target, *arguments):
        source = f"""if True:
            from unittest.mock import patch
            from tooltape.cli import main
            def broken(*_, **__):
                return {{}}[{SECRET!r}]
            with patch({target!r}, broken):
                main()"""
        command = [sys.executable, "-c", source, *arguments]
        options = {"cwd": tooltape.folder, "env": tooltape.env, "text": True}
        done = subprocess.run(command, capture_output=True, check=False, **options)
        assert SECRET not in done.stdout + done.stderr
        return done

    return run


def test_a_replay_says_where_its_bug_is_and_how_often_and_fails(with_a_bug, tooltape):
    agent = ["--", "sh", "-c", f"{GET}; {GET}"]
    done = with_a_bug(BROKEN["choosing"], "replay", "tape.jsonl", "--trace", "trace.jsonl", *agent)
    where = (
        r"internal error \(KeyError at <string>:5 in broken, from replay/sources.py:\d+ in _cass"
    )
    assert re.search(f"2 times: {where}", done.stderr)
    assert (done.returncode, list(tooltape.summary()["internal_errors"].values())) == (1, [2])


@pytest.mark.parametrize("place", BROKEN)
def test_a_bug_makes_a_trial_an_error_that_grading_again_keeps(with_a_bug, tooltape, place):
    case = {"instruction": f"{GET} || true", "cassettes": "tape.jsonl", "expect": {"writes": []}}
    tooltape.write("cases/a.json", json.dumps(case))
    first = with_a_bug(BROKEN[place], "eval", "--trials", "1", "--out", "out", "--json", "--", "sh")
    for done in (first, tooltape.run("grade", "out", "--json")):
        (trial,) = json.loads(done.stdout)["cases"][0]["trials"]
        assert (done.returncode, trial["outcome"]) == (1, "error")
        assert trial["reason"].startswith("internal error (KeyError at ")
    assert SECRET not in tooltape.read("out/a/0/trace.jsonl")


def test_a_bug_in_a_hook_of_the_recorder_is_told(with_a_bug, plain_api):
    plain_api.routes["*"] = {}
    hook = "tooltape.transports.recorder.run_id_addon._named_in"
    done = with_a_bug(hook, "record", "new.jsonl", "--", "curl", "-s", plain_api.url)
    assert re.search(r"1 time: internal error \(KeyError .*run_id_addon.py:\d+", done.stderr)
    assert (done.returncode, done.stdout) == (0, "{}")


def test_a_bug_in_a_command_prints_no_traceback(with_a_bug):
    done = with_a_bug("tooltape.report.tables.show_cassette", "show", "tape.jsonl")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "from cli/show.py:" in line) == (1, True)


def test_a_bug_fails_a_pytest_test_that_would_pass(tooltape, offline):
    offline.record(exchange("GET http://shop.test/a", {}))
    source = f"""
        import httpx, pytest

        @pytest.mark.tooltape("tape.jsonl", allow_misses=True)
        def test_it(monkeypatch):
            monkeypatch.setattr({BROKEN["choosing"]!r}, None)
            httpx.get("http://shop.test/a")
    """
    tooltape.write("test_it.py", source)
    options = {"cwd": tooltape.folder, "env": tooltape.env, "text": True, "capture_output": True}
    done = subprocess.run([sys.executable, "-m", "pytest"], check=False, **options)
    assert (done.returncode, "1 time: internal error (TypeError" in done.stdout) == (1, True)


@pytest.mark.parametrize("loop", [asyncio, uvloop])
def test_a_loop_counts_bugs_for_the_runs_that_are_open_and_ignores_cut_connections(loop):
    early, late = InternalErrors(), InternalErrors()

    async def fail(error):
        def callback():
            raise error

        asyncio.get_running_loop().call_soon(callback)
        await asyncio.sleep(0)

    async def main():
        with late.watching_loop():
            with early.watching_loop():
                await fail(ConnectionResetError())
                await fail(KeyError(SECRET))
            await fail(KeyError(SECRET))

    loop.run(main())
    assert (early.total(), late.total()) == (1, 2)


def test_the_debug_log_tells_each_decision_and_no_value(offline, monkeypatch, capsys):
    refund = {"order_id": 7, "note": f"Dana Quill {EMAIL}", "request_id": "r-1"}
    offline.record(
        exchange("GET /orders/7", {"status": "paid"}),
        exchange(request("POST /refunds", refund), {}),
        exchange("GET /orders/7", {"status": "refunded"}),
    )
    (quiet := offline.replay()).call("GET /orders/7")
    quiet.session.close()
    assert capsys.readouterr().err == ""

    monkeypatch.setenv("TOOLTAPE_DEBUG", "1")
    monkeypatch.chdir(offline.folder)
    run = offline.replay(rules=[{"fault": "reset", "effect": "write", "commit": True}])
    run.call("POST /refunds", refund)
    run.call("GET /orders/7")
    run.session.close()
    lines = [line.removeprefix("tooltape: debug: ") for line in capsys.readouterr().err.split("\n")]
    assert lines == [
        "step 0: read as rest tool_call 'POST api.shop.test/refunds', a write (assumed)",
        "step 0: matched on [order_id, note], not on [request_id]",
        "step 0: weighed order 1 of tape.jsonl: recorded in this state",
        "step 0: the fault 'reset' fired",
        "step 0: fault: order 1 of tape.jsonl is the next that was recorded in this state",
        "step 0: committed",
        "step 1: read as rest tool_call 'GET api.shop.test/orders/{id}', a read (assumed)",
        "step 1: matched on [id], not on []",
        "step 1: weighed order 0 of tape.jsonl: recorded after 0 related writes, where this run "
        "has made 1",
        "step 1: weighed order 2 of tape.jsonl: recorded in this state",
        "step 1: recorded: order 2 of tape.jsonl is the next that was recorded in this state",
        "",
    ]


def test_the_debug_log_loses_what_only_a_later_call_reveals(offline, monkeypatch, capsys):
    monkeypatch.setenv("TOOLTAPE_DEBUG", "1")
    run = offline.replay()
    run.call("POST /hooks/kqzwvxplmnrtbgh", {"Zebulon Quackenbush": 1})
    run.call("POST /people", {"full_name": "Zebulon Quackenbush", "password": "kqzwvxplmnrtbgh"})
    run.session.close()
    log = capsys.readouterr().err
    assert ("/hooks/REDACTED" in log, re.findall("Zebulon|kqzw", log)) == (True, [])


def test_a_recorders_debug_log_tells_how_it_read_each_call(tooltape, plain_api):
    plain_api.routes["*"] = {}
    with tooltape.record(env={"TOOLTAPE_DEBUG": "1"}) as proxy:
        proxy.http.post(f"{plain_api.url}/people/{EMAIL}", json={EMAIL: 1, "password": SECRET})
    assert re.search(
        r"debug: tape.jsonl order 0: read as rest .*/people/\S+, a write", proxy.stderr
    )
    assert (EMAIL in proxy.stderr, SECRET in proxy.stderr) == (False, False)
