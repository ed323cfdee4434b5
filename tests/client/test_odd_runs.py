"""Function tools whose run misbehaves: odd answers, lost connections and damaged notices."""

import asyncio
import fcntl
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple, TypedDict

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from tooltape import ToolCallError, TooltapeError, tool
from tooltape.client import idle_connections, notices, protocol
from tooltape.client.finding import Run
from tooltape.client.frameworks import declared
from tooltape.client.frameworks.results import unpacked
from tooltape.client.invocation import Invocation, Reply
from tooltape.client.signatures import Annotation

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")))


@tool
def refund(order: int) -> Any:
    pytest.fail("the body ran")


@tool(name="refund")
async def refund_async(order: int) -> Any:
    pytest.fail("the body ran")


def ok(body, status=200, headers=""):
    return f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


class ScriptedRun(ThreadingHTTPServer):
    """It echoes each call, unless `answer` is replaced. To an empty answer it hangs up."""

    request_queue_size = 64

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer, self.calls, self.connections = ok, [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def end(self):
        self.shutdown()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def setup(self):
        self.server.connections.append(self.request)
        super().setup()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append(body)
        answer = self.server.answer(body)
        self.close_connection = not answer
        with suppress(OSError):
            self.wfile.write(answer)

    def do_GET(self):
        self.do_POST()


@pytest.fixture
def run(monkeypatch):
    server = ScriptedRun()
    monkeypatch.setenv(protocol.URL_VARIABLE, server.url)
    monkeypatch.setenv(protocol.MODE_VARIABLE, "replay")
    yield server
    idle_connections.close_all()
    server.end()


@pytest.mark.parametrize("mode", ["replay", ""])
def test_a_write_is_not_sent_again_when_a_kept_connection_breaks(run, monkeypatch, mode):
    monkeypatch.setenv(protocol.MODE_VARIABLE, mode)
    refund(1)
    run.answer = lambda _: b""
    with pytest.raises(ConnectionResetError):
        refund(2)
    assert (len(run.calls), len(run.connections)) == (2, 1)


def test_no_connection_is_kept_where_losing_it_would_let_the_tool_run(run, monkeypatch):
    monkeypatch.setenv(protocol.MODE_VARIABLE, "record")  # left over, and a replay has the port
    assert [refund(1), refund(2)] == [{"order": 1}, {"order": 2}]
    assert len(run.connections) == 2


def test_a_recorders_ticket_in_a_replay_runs_nothing_and_its_connection_ends(run):
    run.answer = lambda _: ok(b"", 202, f"{protocol.TICKET_HEADER}: t\r\n")
    with pytest.raises(ToolCallError):
        refund(1)
    assert not idle_connections._idle


def test_the_next_replay_on_the_same_port_gets_the_next_call(run):
    refund(1)
    run.end()
    later = ScriptedRun(run.server_port)
    try:
        assert (refund(2), len(run.calls), len(later.calls)) == ({"order": 2}, 1, 1)
    finally:
        later.end()
    with pytest.raises(TooltapeError, match="cannot be reached"):
        refund(3)


def test_threads_get_their_own_answers(run):
    with ThreadPoolExecutor(12) as pool:
        assert [each["order"] for each in pool.map(refund, range(200))] == list(range(200))
    assert len(run.calls) == 200


def test_the_answer_to_a_cancelled_call_reaches_no_other(run):
    arrived, may_answer = threading.Event(), threading.Event()

    def late(body):
        arrived.set()
        may_answer.wait(10)
        return ok(body)

    async def agent():
        await refund_async(1)
        run.answer = late
        call = asyncio.create_task(refund_async(2))
        await asyncio.to_thread(arrived.wait, 10)
        call.cancel()
        await asyncio.wait([call])
        may_answer.set()
        return await refund_async(3)

    assert (asyncio.run(agent()), len(run.calls)) == ({"order": 3}, 3)


@pytest.mark.parametrize("said", ["{}", '""', "7", "null", "[[]]", "<html>", "deep"])
def test_a_local_tool_does_not_run_on_the_word_of_another_server(run, monkeypatch, said):
    monkeypatch.setattr(declared, "_looks_beyond", True)
    run.answer = lambda _: ok(b"[" * 100_000 if said == "deep" else said.encode())
    with pytest.raises(TooltapeError, match="did not say which tools are local"):
        declared.is_local("refund")


class Colour(Enum):
    RED = "red"


class Pair(NamedTuple):
    a: int
    b: bytes = b""


class Fields(TypedDict):
    a: date


class Model(BaseModel):
    a: Decimal
    b: "list[Model]" = []


@dataclass
class Record:
    a: "Record | Pair | None"
    b: Literal["red", 1] = 1


HINTS = st.sampled_from(
    [Any, float, Colour, Pair, Fields, Model, Record, dict[int, Pair], set[date], Record | Model]
)
WORDS = st.sampled_from(
    [
        *("a", "b", "1", "red", "2026-01-02", "NaN", "[]", "base64", "error", "type", "message"),
        *("exception", "args", "attributes", "bases", "errno", "builtins.OSError", "$types"),
        *("$value", "builtins.tuple", "decimal.Decimal", "numbered keys", "tooltape_miss"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
RAISED = st.fixed_dictionaries(
    {"exception": st.sampled_from(["OSError", "KeyError", "UnicodeDecodeError", "SystemExit"])},
    optional=dict.fromkeys(["message", "args", "attributes", "bases"], VALUES),
)


@fuzz
@given(
    st.sampled_from([200, 204, 429, 500, 501]),
    (VALUES | RAISED).map(lambda value: json.dumps(value).encode()) | st.binary(),
    st.booleans(),
    st.text("1²٣.", max_size=2),
    HINTS,
)
@example(200, b"[" * 100_000, True, "", Any)
def test_any_answer_is_a_result_or_a_known_error(status, body, is_json, wait, hint):
    returns = Annotation(hint, globals(), {})
    call = Invocation(Run("http://127.0.0.1:1", "replay"), "refund", {}, returns, None)
    recorded = (OSError, KeyError, UnicodeDecodeError) if status == 500 else ()
    try:
        call._result_of(Reply(status, body, is_json, wait))
    except (ToolCallError, TooltapeError, *recorded):
        return
    assert status < 300


@fuzz
@given(VALUES, st.lists(st.tuples(st.lists(WORDS, max_size=2), WORDS) | VALUES), HINTS)
def test_a_result_with_any_list_of_classes(value, types, hint):
    returns = Annotation(hint, globals(), {})
    assert unpacked({"$value": 7, "$types": []}, returns, None) == 7
    for stored in (value, {"$value": value, "$types": types}):
        with suppress(ToolCallError):
            unpacked(stored, returns, "call_1")


@pytest.fixture(scope="module")
def held_notice(tmp_path_factory):
    path = tmp_path_factory.mktemp("notices") / "1-1.open"
    with path.open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield path


@fuzz
@given((VALUES | st.lists(VALUES | st.just("/p"), min_size=4)).map(json.dumps) | st.text('[]",1'))
def test_a_damaged_notice_is_named(held_notice, text):
    held_notice.write_text(text)
    with suppress(TooltapeError):
        assert not notices._read(str(held_notice)).covers("/elsewhere")


def test_a_later_release_may_add_to_its_notice(held_notice):
    held_notice.write_text('["http://127.0.0.1:1", "replay", "/p", 1, "more"]')
    assert notices._read(str(held_notice)).covers("/p/agent.py")
