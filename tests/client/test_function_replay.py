"""Function tools under a `Replay` in their own process."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from tests.support.offline import exchange, request, response
from tooltape import Replay, ToolCallError, TooltapeError, tool
from tooltape.client import idle_connections
from tooltape.client.link import Link
from tooltape.client.protocol import EFFECT_HEADER, FUNCTIONS, UNSTORED_HEADER
from tooltape.trace.caveats import caveats_of, settings_line
from tooltape.trace.unseen import unseen_requests
from tooltape.widen.runner import Widener


@dataclass
class Refund:
    id: str
    lines: list[int]


@tool
def refund(order_id: int) -> Refund:
    pytest.fail("the body ran")


@tool(name="refund")
async def refund_async(order_id: int) -> Refund:
    pytest.fail("the body ran")


@tool(effect="read")
def status(order_id: int) -> str:
    return "the body ran"


def called(name, order_id, answer, effect=None):
    headers = {EFFECT_HEADER: effect} if effect else {}
    return exchange(request(f"POST {FUNCTIONS}/{name}", {"order_id": order_id}, headers), answer)


@pytest.fixture(autouse=True)
def _tape(offline, monkeypatch):
    raised = {"error": {"exception": "builtins.KeyError", "message": "8", "args": [8]}}
    offline.record(called("status", 7, "sent", "read"), name="other.jsonl")
    offline.record(
        called("status", 7, "paid", "read"),
        called("refund", 7, {"id": "re_1", "lines": [1]}),
        called("refund", 8, response(raised, 500)),
        called("refund", 9, response(b"null", headers={UNSTORED_HEADER: "not data"})),
    )
    monkeypatch.chdir(offline.folder)


@pytest.mark.parametrize("call", [refund, lambda order: asyncio.run(refund_async(order))])
@pytest.mark.parametrize(
    ("rule", "raised", "error", "committed"),
    [
        ({"fault": "timeout", "seconds": 0.01}, TimeoutError, "timeout", False),
        ({"fault": "stall", "seconds": 0.01}, TimeoutError, "timeout", True),
        ({"fault": "reset", "commit": True}, ConnectionError, "reset", True),
        ({"fault": "truncate"}, ConnectionError, "reset", True),
        ({"fault": "status"}, ToolCallError, "HTTP 500", False),
        ({"fault": "rate_limit", "limit": 0}, ToolCallError, "HTTP 429", False),
        ({"fault": "tool_error"}, ToolCallError, "tool_error", False),
        ({"fault": "malformed"}, ValueError, "malformed", True),
        ({"fault": "malformed", "mode": "blank"}, ValueError, "malformed", True),
        ({"fault": "mutate", "path": "$.id"}, ValueError, None, True),
    ],
    ids=str,
)
def test_a_fault_raises_what_fits(call, rule, raised, error, committed):
    with Replay("tape.jsonl", faults=[rule]) as replay, pytest.raises(raised):
        call(7)
    assert [(step.error, step.committed) for step in replay.steps] == [(error, committed)]


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ({"fault": "empty"}, Refund("re_1", [])),
        ({"fault": "mutate", "path": "$.id", "op": None}, Refund(None, [1])),
        ({"fault": "latency", "ms": 1}, Refund("re_1", [1])),
        ({"fault": "drip", "seconds": 0.01}, Refund("re_1", [1])),
    ],
)
def test_other_faults_give_a_typed_result(rule, result):
    with Replay("tape.jsonl", faults=[rule]):
        assert refund(7) == result


def test_a_status_fault_says_how_long_to_wait():
    rule = {"fault": "status", "status": 429, "retry_after": 3}
    with Replay("tape.jsonl", faults=[rule]), pytest.raises(ToolCallError) as raised:
        refund(7)
    error = raised.value
    assert (str(error), error.status, error.retry_after) == ("429: Too Many Requests", 429, 3)


def test_a_timeout_ends_by_itself_or_by_cancelling_and_leaves_the_loop_free():
    async def agent():
        async with Replay("tape.jsonl", faults=[{"fault": "timeout", "seconds": 500}]) as replay:
            waiting = asyncio.create_task(refund_async(7))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(waiting, 0.5)
            assert waiting.cancelled()
            replay.set_faults([{"fault": "timeout", "commit": True}])
            with pytest.raises(TimeoutError, match="refund timed out"):
                await refund_async(7)
        return [(step.error, step.committed) for step in replay.steps]

    assert asyncio.run(agent()) == [("timeout", False), ("timeout", True)]


def test_a_recorded_exception_leaves_the_commit_unknown():
    with Replay("tape.jsonl") as replay, pytest.raises(KeyError, match="8"):
        refund(8)
    assert [(step.error, step.committed) for step in replay.steps] == [("tool_error", None)]


def test_a_miss_never_runs_the_body_and_its_cure_can_work():
    with Replay("tape.jsonl") as replay:
        for call, order in [(status, 8), (refund, 9), (refund, 1)]:
            with pytest.raises(TooltapeError, match="did not run"):
                call(order)
    read, unstored, write = (step.miss.cure for step in replay.misses)
    assert read.text == "record a run that makes this call"
    assert "could not be stored" in unstored.text
    assert write.command == "tooltape handler new refund"


def test_widen_names_the_reads_that_it_cannot_call(offline):
    offline.settings = {"tools": {"find": {"local": True, "effect": "read", "takes": ["order_id"]}}}
    widener = Widener(offline.folder, offline.project.settings, offline.folder / "tape.jsonl")
    assert list(widener.plan()) == []
    reasons = widener.outcome.uncallable
    assert reasons.keys() == {"status", "find"}
    assert all("beside the agent" in reason for reason in reasons.values())


def test_each_of_two_replays_gets_its_own_tasks_and_threads():
    async def one(cassette, both):
        async with Replay(cassette):
            await both.wait()
            answer = await asyncio.to_thread(status, 7)
            with ThreadPoolExecutor() as pool, pytest.raises(TooltapeError, match="2 runs open"):
                pool.submit(status, 7).result()
            await both.wait()
        return answer

    async def two():
        both = asyncio.Barrier(2)
        return await asyncio.gather(one("tape.jsonl", both), one("other.jsonl", both))

    assert asyncio.run(two()) == ["paid", "sent"]
    assert status(7) == "the body ran"


def test_a_thread_that_outlives_its_replay_does_not_run_the_body():
    seen, answered, closed = [], threading.Event(), threading.Event()

    def agent():
        seen.append(status(7))
        answered.set()
        closed.wait()
        try:
            seen.append(status(7))
        except TooltapeError:
            seen.append("refused")

    with Replay("tape.jsonl"):
        (thread := threading.Thread(target=agent)).start()
        answered.wait(30)
    closed.set()
    thread.join()
    assert seen == ["paid", "refused"]


def test_nor_does_a_child_with_no_variables():
    script = """
import tooltape
@tooltape.tool(effect="read")
def status(order_id): return "the body ran"
print(status(7), flush=True)
input()
print(status(7))
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with Replay("tape.jsonl"):
        child = subprocess.Popen([sys.executable, "-c", script], env={}, text=True, **pipes)
        assert child.stdout.readline() == "paid\n"
    said, error = child.communicate("\n")
    assert (said, "cannot be reached" in error) == ("", True)


def test_nor_does_a_pools_job_or_a_thread_that_such_work_starts():
    closed, seen = threading.Event(), []

    def attempt():
        with pytest.raises(TooltapeError, match="cannot be reached"):
            status(7)
        seen.append("refused")

    def hand_on():
        closed.wait()
        (thread := threading.Thread(target=attempt)).start()
        thread.join()

    with ThreadPoolExecutor(1, "agent") as pool:
        with Replay("tape.jsonl"):
            jobs = [pool.submit(hand_on), pool.submit(attempt)]
        closed.set()
        assert [job.result() for job in jobs] == [None, None]
        assert seen == ["refused", "refused"]
        assert pool.submit(status, 7).result() == "the body ran"


@pytest.mark.skipif(sys.platform != "linux", reason="children are listed in /proc")
def test_nor_does_a_child_whose_first_call_comes_after_the_end():
    script = "import tooltape; input(); tooltape.tool(name='pay')(lambda: print('ran'))()"
    command = [sys.executable, "-c", script]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with Replay("tape.jsonl"):
        child = subprocess.Popen(command, env={}, text=True, **pipes)
    said, error = child.communicate("\n")
    assert (said, "cannot be reached" in error) == ("", True)
    assert subprocess.check_output(command, env={}, input=b"\n") == b"ran\n"


def test_a_match_by_type_alone_is_an_assumption_until_it_is_ignored(offline):
    stored, given = ({"id": 7, "in": [{"db": db}]} for db in ("<builtins.object>", object()))
    offline.record(called("status", stored, "paid", "read"), name="any.jsonl")
    with Replay("any.jsonl") as replay:
        assert status(given) == "paid"
    line = settings_line(caveats_of(replay.steps))
    assert line == 'tools: {status: {ignore: ["order_id.in[*].db"]}}'
    (offline.folder / "tooltape.yaml").write_text(line)
    with Replay("any.jsonl") as replay:
        assert status(given) == "paid"
    assert caveats_of(replay.steps) == []


def test_stale_and_oversize_give_typed_results(offline):
    reads = [called("status", 7, state, "read") for state in ("paid", "refunded")]
    offline.record(
        reads[0], called("refund", 7, {"id": "r", "lines": [1]}), reads[1], name="s.jsonl"
    )
    faults = [{"fault": "stale", "tool": "status"}, {"fault": "oversize", "tool": "refund"}]
    with Replay("s.jsonl", faults=faults):
        before, made, after = status(7), refund(7), status(7)
    assert (before, after, type(made)) == ("paid", "paid", Refund)
    assert len(repr(made)) > 10_000


def test_variables_left_from_a_recording_do_not_make_a_reset_run_the_body():
    script = "import tooltape; tooltape.tool(name='refund')(lambda order_id: print('ran'))(7)"
    with Replay("tape.jsonl", faults=[{"fault": "reset"}]) as replay:
        env = {"TOOLTAPE_URL": replay.url, "TOOLTAPE_MODE": "record"}
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, env=env, cwd="/", capture_output=True, check=False)
    assert (done.stdout, b"did not run" in done.stderr) == (b"", True)


def test_a_models_request_that_a_function_answered_is_seen(offline):
    use = {"id": "c1", "function": {"name": "refund", "arguments": '{"order_id": 7}'}}
    said = {"choices": [{"message": {"role": "assistant", "tool_calls": [use]}}]}
    asked = {"model": "m", "messages": [{"role": "user", "content": "Refund 7."}]}
    model = request("POST https://api.openai.com/v1/chat/completions", asked)
    offline.record(exchange(model, said), name="model.jsonl")
    run = offline.replay("tape.jsonl", "model.jsonl")
    steps = [run.call(model)]
    assert [each.name for each in unseen_requests(steps)] == ["refund"]
    steps.append(run.call(f"POST {FUNCTIONS}/refund", {"order_id": 7}))
    assert (unseen_requests(steps), steps[1].parent) == ([], 0)


def test_calls_share_a_connection_but_not_with_a_fork_or_a_later_replay():
    with patch.object(Link, "_connect", autospec=True, side_effect=Link._connect) as connect:
        with Replay("tape.jsonl"):
            assert [status(7) for _ in range(3)] == ["paid"] * 3
            assert connect.call_count == 1
            with warnings.catch_warnings(action="ignore"):  # of a fork beside threads
                child = os.fork()
            if not child:
                os._exit(len(idle_connections._idle))
            assert os.waitpid(child, 0)[1] == 0
            assert (status(7), connect.call_count) == ("paid", 1)
        with Replay("other.jsonl"):
            assert status(7) == "sent"


def test_a_connection_that_was_closed_meanwhile_is_not_used():
    with Replay("tape.jsonl"):
        assert status(7) == "paid"
        idle_connections._idle[0][1].sock.shutdown(socket.SHUT_RDWR)
        assert refund(7).id == "re_1"
