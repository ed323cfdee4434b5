"""Each command gives the same for a folded file as for its whole lines, however it was saved."""

import json

import httpx
import pytest

from tests.cassette.test_conversations import ANA, about_ana, run
from tests.support.conversations import SYSTEM, conversation
from tests.support.offline import exchange, request
from tests.support.pages import step, write_eval
from tests.widen.test_widening import LISTED, SHOP, widened
from tooltape.cassette.reader import Cassette
from tooltape.evals.results import store
from tooltape.jsonlines.unfolding import linked, whole
from tooltape.sanitize.clean import already_clean
from tooltape.trace.reader import read_trace
from tooltape.trace.step import RunInfo
from tooltape.trace.writer import TraceWriter

SAVED = {
    "as written": lambda line: line,
    "crlf": lambda line: line[:-1] + b"\r\n",
    "sorted": lambda line: json.dumps(json.loads(line), sort_keys=True).encode() + b"\n",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rewrite(path, edit):
    path.write_bytes(b"".join(map(edit, linked(path.read_bytes().splitlines(keepends=True)))))


def recorded(offline, sent):
    tape, trace = offline.record(*sent), offline.folder / "trace.jsonl"
    replay = offline.replay(trace=trace)
    for each in sent:
        replay.call(each.request, now="2026-01-01T00:00:00.000Z")
    replay.session.close(0)
    assert all(b'"folded"' in path.read_bytes() for path in (tape, trace))
    return tape, trace


@pytest.mark.parametrize(
    "command",
    [
        "show tape.jsonl",
        "show trace.jsonl",
        "export trace.jsonl --format otlp -o out",
        "drift tape.jsonl --against tape.jsonl --json",
        f"runs . --find {ANA['email']}",
    ],
)
def test_a_command_cannot_tell_folded_lines_from_whole_ones(offline, tmp_path, command):
    def outcome():
        (out := tmp_path / "out").write_text("")
        result = run(*command.split())
        assert result.exit_code == 0, result.output
        return result.output, out.read_text()

    files = recorded(offline, [*about_ana(), *conversation(4, "a write with a log")])
    of_folded = outcome()
    for path in files:
        rewrite(path, whole)
    assert outcome() == of_folded
    assert "$repeats" not in str(of_folded)


def test_widen_keeps_a_conversation_whole_and_folded(offline):
    talk = conversation(4)
    assert widened(offline, [LISTED, *talk], SHOP).targets
    tape = offline.folder / "tape.jsonl"
    assert [e.request for e in Cassette(tape).exchanges()[1:5]] == [e.request for e in talk]
    assert tape.read_text().count(SYSTEM) == 1


def test_the_viewer_and_an_eval_folder_show_whole_calls(offline, tmp_path, viewer):
    _, trace = recorded(offline, conversation(4, "a write with a log"))
    write_eval(tmp_path / "eval", {"a": [{"steps": []}]})
    (trial := store.trial_folder(tmp_path / "eval", "a", 0) / store.TRACE).write_bytes(
        trace.read_bytes()
    )
    assert read_trace(trial).summary.ledger == read_trace(trace).ledger
    url = viewer(tmp_path).rstrip("/")
    for place in ("tape.jsonl", "trace.jsonl", "eval?case=a&trial=0"):
        page = httpx.get(f"{url}/at/{place}", trust_env=False, timeout=60).text
        assert "$repeats" not in page
        assert page.count("user on the kettle, turn 0.") >= 4


@pytest.mark.parametrize("saved", SAVED)
def test_erase_takes_a_value_that_only_the_first_line_shows(offline, tmp_path, saved):
    opening = f"I am {ANA['email']} . " + "Please look. " * 30
    logs = ([opening, *(f"turn {n}. " * 50 for n in range(turns))] for turns in range(5))
    sent = [exchange(request("POST /notes", {"log": log}), {}) for log in logs]
    tape, trace = recorded(offline, sent)
    stand_in = Cassette(tape).exchanges()[0].request.json()["log"][0].split()[2]
    for path in (tape, trace):
        rewrite(path, SAVED[saved])
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    exchanges, back = Cassette(tape).exchanges(), read_trace(trace)
    assert stand_in not in f"{exchanges} {back} {tape.read_text()} {trace.read_text()}"
    assert [s.arguments for s in back.steps] == [each.request.json() for each in exchanges]
    assert back.summary.ledger == back.ledger
    assert len(back.steps[-1].arguments["log"]) == 5
    assert "\n\n" not in tape.read_text() + trace.read_text()


def test_a_cassette_with_crlf_is_still_folded_after_erase(offline, tmp_path):
    tape = offline.record(*conversation(5), exchange("GET /customers/1", ANA))
    rewrite(tape, SAVED["crlf"])
    assert run("erase", ANA["email"], tape, "--yes").exit_code == 0
    assert tape.read_text().count(SYSTEM) == 1


def test_a_trace_of_version_1_is_never_folded(offline):
    sent = [*about_ana(), exchange(request("POST /notes", {"$repeats": 2}), {})]
    _, trace = recorded(offline, sent)
    rewrite(trace, lambda line: whole(line).replace(b'"version":2', b'"version":1'))
    before = trace.read_bytes()
    assert run("erase", ANA["email"], offline.folder, "--yes").exit_code == 0
    assert trace.read_bytes() != before
    assert b'"folded"' not in trace.read_bytes()


def test_the_viewer_forgets_an_erased_value_of_the_same_length(offline, tmp_path, viewer):
    trace = TraceWriter(tmp_path / "trace.jsonl", RunInfo(started_at="", cassettes=[]))
    trace.add(already_clean(step(0, arguments={"customer": "48151623"})))
    trace.close(None, 0)
    url, size = viewer(trace.path), trace.path.stat().st_size
    assert "48151623" in httpx.get(url, trust_env=False, timeout=60).text
    run("erase", "48151623", trace.path, "--yes")
    assert trace.path.stat().st_size == size
    assert "48151623" not in trace.path.read_text()
    assert "48151623" not in httpx.get(url, trust_env=False, timeout=60).text
