import tracemalloc
from functools import partial

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from tests.support.cli import read_lines
from tests.support.offline import exchange, request
from tests.support.pages import step
from tooltape.cli import app
from tooltape.errors import TooltapeError
from tooltape.sanitize.clean import already_clean
from tooltape.session.clock import Stopwatch
from tooltape.trace.reader import read_trace
from tooltape.trace.step import Difference, Miss, NearMiss, RunInfo
from tooltape.trace.writer import TraceWriter

RUN = RunInfo(started_at="", cassettes=["tape.jsonl"])


@pytest.fixture
def writer(offline, tmp_path):
    """An open trace of four calls, which ended in another order than they arrived."""
    calls = [request(line) for line in ("POST /a", "GET /b", "POST /c", "POST /never")]
    offline.record(
        exchange(calls[0], {}), exchange(calls[1], {}), exchange(calls[2], ending="reset")
    )
    session = offline.replay(trace=tmp_path / "runs/trace.jsonl").session
    answering = [session.answer(call, Stopwatch("", 0.0, 0.0)) for call in calls]
    for block in answering:
        block.__enter__()
    for index in (2, 0, 3, 1):
        answering[index].__exit__(None, None, None)
    return session.trace


def fates(ledger):
    return [(entry.index, entry.committed) for entry in ledger]


def test_steps_and_ledger_stand_in_order_of_arrival(writer):
    writer.close(None, 3)
    run, *steps, summary = read_lines(writer.path)
    assert (run["type"], run["version"], summary["exit_code"]) == ("run", 2, 3)
    assert [step["index"] for step in steps] == [0, 1, 2, 3]
    assert summary["writes"] == {"attempted": 3, "committed": 1, "unknown": 1, "sandboxed": 0}
    assert fates(read_trace(writer.path).summary.ledger) == [(0, True), (2, None), (3, False)]


def test_the_trace_of_a_killed_replay_is_read_as_unfinished(writer):
    unfinished = read_trace(writer.path)
    writer.close(None, None)
    finished = read_trace(writer.path)
    assert (unfinished.is_finished, finished.is_finished) == (False, True)
    assert (unfinished.steps, unfinished.summary) == (finished.steps, finished.summary)


def test_a_trace_that_another_process_wrote_to_is_reported(writer):
    with writer.path.open("a") as file:
        file.write("the agent's output\n")
    with pytest.raises(TooltapeError, match="something else wrote to it"):
        writer.close(None, 0)


def test_an_earlier_trace_is_replaced(writer):
    writer.close(None, 0)
    TraceWriter(writer.path, RUN).close(None, 0)
    assert [line["type"] for line in read_lines(writer.path)] == ["run", "summary"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], ":6: corrupt line"),
        (lambda text: text * 2, ":7: a second trace starts here"),
        (lambda text: text.replace('"index":1', '"index":"b"'), ":3: corrupt line"),
    ],
)
def test_damage_is_named_with_its_line(writer, damage, message):
    writer.close(None, 0)
    writer.path.write_text(damage(writer.path.read_text()))
    with pytest.raises(TooltapeError, match=message):
        read_trace(writer.path)


def test_closing_holds_neither_the_ledger_nor_overtaken_steps_in_memory(offline, tmp_path):
    call = request("POST /a")
    offline.record(exchange(call, {}))
    (replay := offline.replay()).call(call)
    clean = replay.clean_step
    trace = TraceWriter(tmp_path / "trace.jsonl", RUN)
    for index in reversed(range(2000)):
        trace.add(clean.map(partial(replace, index=index, arguments={"note": "x" * 5000})))
    trace.summary.state = {"ledger": []}
    tracemalloc.start()
    trace.close(None, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000  # the arguments alone are 10 MB
    _, *steps, summary = read_lines(trace.path)
    assert [s["index"] for s in steps] == [e["index"] for e in summary["ledger"]] == [*range(2000)]
    assert summary["state"] == {"ledger": []}


def test_closing_finds_the_stand_ins_without_keeping_every_word(offline, tmp_path):
    offline.record(exchange("GET /a", {"email": "mia.wong@shop-mail.com"}))
    replay = offline.replay(trace=tmp_path / "trace.jsonl")
    stand_in = replay.call("GET /a").result["email"]
    for index in range(1, 200):
        note = " ".join(f"w{index}x{word}" for word in range(500))
        clean = replay.clean_step.map(partial(replace, index=index, arguments={"note": note}))
        replay.session.trace.add(clean)
    tracemalloc.start()
    replay.session.close()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000  # the words alone are 6 MB
    assert read_trace(tmp_path / "trace.jsonl").summary.stand_ins == {"email": [stand_in]}


def test_a_name_learned_late_goes_from_the_error_of_a_span(offline, tmp_path):
    offline.record(exchange("GET /a", {}))
    replay = offline.replay(trace=tmp_path / "trace.jsonl")
    replay.session.add_span({"name": "lookup", "error": "no luck for Zoltana Quibble"}, "")
    replay.call("POST /customers", {"full_name": "Zoltana Quibble"})
    replay.session.close(0)
    span, call = read_trace(tmp_path / "trace.jsonl").steps
    assert span.error == f"no luck for {call.arguments['full_name']}"
    assert "Quibble" not in (tmp_path / "trace.jsonl").read_text()


def test_resanitize_reaches_all_that_holds_traffic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    miss = Miss("no recording", [NearMiss("t", "c", [Difference("to", "b", "bo.ek@mail.test")])])
    trace = TraceWriter(tmp_path / "trace.jsonl", replace(RUN, cassettes=[]))
    trace.add(already_clean(step(0, type="span", source="agent", error="not al.ek@mail.test")))
    trace.add(already_clean(step(1, source="miss", error="miss", miss=miss)))
    trace.summary.earlier_states = [{"email": "cy.ek@mail.test"}]
    trace.close(None, 0)
    assert CliRunner().invoke(app, ["resanitize", "trace.jsonl"]).exit_code == 0
    assert "@mail.test" not in trace.path.read_text()
    assert read_trace(trace.path).steps[1].miss.nearest[0].differences[0].field == "to"
