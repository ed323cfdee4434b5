"""What the recorder reads ends in a result: its worker's line, stdio, run ids and live runs.

A longer run: FUZZ_EXAMPLES=2000 pytest tests/production/test_recorder_fuzz.py
"""

import io
import os
import socket
import sys
import tempfile
import threading
from http.client import HTTPResponse
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mitmproxy.http import Headers
from msgspec.structs import replace

from tests.support.offline import exchange
from tooltape.cassette.run_names import cassette_of_run
from tooltape.client.finding import Run
from tooltape.production.prohibitions import Prohibitions
from tooltape.production.run_folder import RunFolder
from tooltape.production.run_listing import describe, run_files
from tooltape.production.settings import FolderSettings
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings
from tooltape.transports.recorder import handover
from tooltape.transports.recorder.background_writer import BackgroundWriter
from tooltape.transports.recorder.run_id_addon import RunIdAddon, run_of
from tooltape.transports.stdio import messages as rpc
from tooltape.transports.stdio import recording
from tooltape.transports.stdio.replaying import StandInServer
from tooltape.wire.message import Request, Response

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "20")), derandomize=True, deadline=None
)
CATALOG = Catalog(ToolSettings())
WORDS = st.sampled_from(
    [
        *("id", "method", "params", "result", "error", "_meta", "progressToken", "requestId"),
        *("name", "arguments", "tools", "query", "tools/call", "tools/list", "initialize"),
        *(rpc.CANCELLED, rpc.PROGRESS, "mutation { a }", "\ud800", ""),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
FIELDS = {"id": st.integers(0, 2) | VALUES, "method": WORDS | VALUES}
MESSAGES = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0")},
    optional=FIELDS | dict.fromkeys(("params", "result", "error"), VALUES),
)
BODIES = (MESSAGES | st.lists(MESSAGES, max_size=3) | VALUES).map(rpc.encoded) | st.binary(
    max_size=8
).map(lambda junk: junk.replace(b"\n", b""))
LINES = st.lists(BODIES.map(lambda body: body + b"\n"), max_size=5)


@fuzz
@given(st.lists(st.lists(st.binary(max_size=40), min_size=1, max_size=3), max_size=4), st.data())
def test_a_line_that_is_cut_anywhere_gives_its_whole_frames(bodies, data):
    job = handover.MarkGap("why", "run")
    frames = [b"".join(handover.framed(job, *pieces)) for pieces in bodies]
    line = b"".join(frames)
    line = line[: data.draw(st.integers(0, len(line)))]
    whole = [p for n, p in enumerate(bodies, 1) if len(b"".join(frames[:n])) <= len(line)]
    expected = [(job, sent, b"".join(answered)) for sent, *answered in whole]
    assert list(handover.frames_in(io.BytesIO(line))) == expected


@fuzz
@given(st.integers(0, 2**17), st.data())
def test_a_worker_that_dies_inside_a_report_ends_the_wait(length, data):
    report = b"".join(handover.framed(handover.StoreReport(done=1, path="x" * length)))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(False)
        sent = theirs.send(report[: data.draw(st.integers(0, len(report)) | st.just(len(report)))])
        theirs.shutdown(socket.SHUT_WR)
        writer = BackgroundWriter(ours)
        assert writer.ask(handover.Open([])).done == (sent == len(report)) != writer.has_died


def relayed(from_client, from_server):
    """What reaches the server, and what reaches the client."""
    with patch.object(recording, "Copier") as copier:
        copier.return_value.may_hold_back.return_value = False
        relay = recording.Relay(Mock(run=Run("http://127.0.0.1:1", "record")), Mock(), None)
    to_server, to_client = relay._to_server, relay._to_client = io.BytesIO(), io.BytesIO()
    relay._server.stdout = iter(from_server)
    with patch.object(sys, "stdin", Mock(buffer=from_client)):
        relay._read_client()
    relay._read_server()
    return to_server.getvalue(), to_client.getvalue()


@fuzz
@given(LINES, LINES)
def test_a_relay_passes_on_any_lines(from_client, from_server):
    assert relayed(from_client, from_server) == (b"".join(from_client), b"".join(from_server))


@pytest.mark.parametrize("shape", [b"%s\n", b"[%s]\n"], ids=["alone", "batch"])
def test_a_relay_passes_on_ids_around_the_deepest_that_parse(shape):
    def line(depth):
        return shape % (b'{"method":"a","id":%s}' % (b"[" * depth + b"]" * depth))

    low, high = 1, 2**20
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if rpc.parsed(line(middle)) else (low, middle)
    lines = [line(depth) for depth in range(low - 12, low + 2)]
    assert relayed(lines, lines) == (b"".join(lines),) * 2


def answered(lines, post):
    """What a replayed server says."""
    server = StandInServer(Mock(run=Run("http://127.0.0.1:1", "replay"), post=post))
    server._out = Mock()
    with patch.object(sys, "stdin", Mock(buffer=lines)):
        server.serve()
    return [call.args[0] for call in server._out.send.call_args_list]


def http_answer(status, body):
    raw = io.BytesIO(b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\n\r\n%s" % (status, body))
    (answer := HTTPResponse(Mock(makefile=lambda _: raw))).begin()
    return answer


@fuzz
@given(MESSAGES, st.sampled_from([200, 500]), BODIES.filter(lambda body: body[:1] != b"["))
def test_a_replayed_server_answers_a_request_whatever_was_recorded(message, status, body):
    line = rpc.encoded({"method": "tools/call"} | message | {"id": "mine"})
    reply = answered([line], lambda *_: http_answer(status, body))[-1]
    assert rpc.is_reply(reply)
    assert reply["id"] == "mine"


def test_a_cancelled_member_keeps_no_reply_of_its_batch_back():
    cancelled = threading.Event()

    def post(_, body):
        if rpc.parsed(body)["method"] == rpc.CANCELLED:
            cancelled.set()
        cancelled.wait()
        return http_answer(200, b'{"result":{}}')

    batch = [{"id": number, "method": "tools/call"} for number in (1, 2)]
    cancelling = {"method": rpc.CANCELLED, "params": {"requestId": 1}}
    assert answered(map(rpc.encoded, [batch, cancelling]), post) == [[{"result": {}, "id": 2}]]


NAMING = st.sampled_from([b"X-Tooltape-Run", b"Proxy-Authorization", b"traceparent"])
PIECES = st.sampled_from(
    [b"Basic ", b"../", b"/", b"job", b".jsonl", b"Li4vOng=", b"00-", b"A" * 99]
)
IDS = st.lists(PIECES | st.binary(max_size=3), max_size=4).map(b"".join)


@fuzz
@given(st.lists(st.tuples(NAMING, IDS), max_size=3))
def test_any_run_id_names_a_file_inside_the_folder(fields):
    flow = Mock(metadata={}, request=Mock(headers=Headers(fields)))
    RunIdAddon().requestheaders(flow)
    path = cassette_of_run(Path("runs"), run_of(flow))
    assert path.parent == Path("runs")
    assert len(path.name.encode()) < 200
    assert "X-Tooltape-Run" not in flow.request.headers


def _exchange(method, target, sent, status, body, wait, ending):
    headers = (("Content-Type", "application/json"), ("Retry-After", wait))
    request = Request(
        method=method, origin="https://api.shop.test", target=target, headers=headers, body=sent
    )
    response = Response(status=status, headers=headers, body=body)
    has_answer = ending in ("complete", "late")
    made = exchange("GET /a", {})
    return replace(made, request=request, response=response if has_answer else None, ending=ending)


EXCHANGES = st.builds(
    _exchange,
    st.sampled_from(["GET", "POST", "POST", "PUT", "DELETE"]),
    st.sampled_from(["/mcp", "/graphql", "/refunds/7?a=%ff", "/v1/chat/completions", "/batch"]),
    BODIES,
    st.sampled_from([200, 202, 304, 429, 999]),
    BODIES,
    st.sampled_from(["", "1", "-1", "nan", "9" * 400, "Fri, 31 Dec 9999 23:59:59 GMT"]),
    st.sampled_from(["complete", "complete", "late", "reset", "silence"]),
)
RULES = {"must_not_send": ["id"], "max_repeats": 1, "respects_retry_after": True}


@fuzz
@given(st.lists(EXCHANGES, min_size=1, max_size=3), st.sampled_from(["", "job"]))
def test_the_checks_read_any_run(exchanges, run_id):
    cases = [Prohibitions("case", RULES | {"must_not_call": ["delete_order"]}, True, [])]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch)
        folder = RunFolder(path, load_key(), SanitizeSettings(), FolderSettings(), cases=cases)
        for order, each in enumerate(exchanges * 2):
            started = f"2026-01-01T00:00:0{order}Z"
            folder.add(replace(each, order=order, started_at=started), CATALOG, run_id)
        folder.finish()
        assert not folder.tally.internal_errors
        assert not folder.tally.dropped
        assert [describe(file, CATALOG).state for file in run_files(path)] == ["finished"]
