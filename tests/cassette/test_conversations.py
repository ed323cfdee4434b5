"""A conversation's repeated beginning is stored once, and every reader still has all of it."""

import json
import os
import tracemalloc
from itertools import chain

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from tests.support.conversations import SHAPES, SYSTEM, call, conversation, said
from tests.support.offline import exchange, request
from tooltape.cassette.format import LAYOUT, decode_exchange, encode_exchange
from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.writer import CassetteWriter, finish_leftover
from tooltape.cli import app
from tooltape.errors import TooltapeError
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.unfolding import linked
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.trace.outline import read_outline
from tooltape.trace.reader import read_trace
from tooltape.trace.writer import TraceWriter

HEADER = b'{"type":"cassette","version":2}\n'
ANA = {"full_name": "Ana Reyes", "email": "ana.reyes@mail.test"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def numbered(exchanges):
    return [replace(each, order=order) for order, each in enumerate(exchanges)]


def folded(exchanges):
    return list(map(Folder(LAYOUT).fold, map(encode_exchange, numbered(exchanges))))


def read(path, lines):
    path.write_bytes(HEADER + b"".join(lines))
    return [each for _, each, _ in Cassette(path).entries()]


def replayed(offline, exchanges):
    replay = offline.replay(trace=offline.folder / "trace.jsonl")
    steps = [replay.call(each.request) for each in exchanges]
    replay.session.close(0)
    return offline.folder / "trace.jsonl", steps


@pytest.mark.parametrize("shape", SHAPES)
def test_ten_times_the_turns_take_ten_times_the_room(offline, shape):
    sizes = []
    for turns in (2, 20):
        (offline.folder / "tape.jsonl").unlink(missing_ok=True)
        tape = offline.record(*(sent := conversation(turns, shape)))
        trace, steps = replayed(offline, sent)
        assert Cassette(tape).exchanges() == numbered(sent)
        assert {step.source for step in steps} == {"recorded"}
        assert (back := read_trace(trace)).steps == steps
        assert back.summary.ledger == back.ledger
        assert tape.read_text().count(SYSTEM) <= 1
        sizes.append((tape.stat().st_size, trace.stat().st_size))
    assert all(long < 13 * short for short, long in zip(*sizes, strict=True))


def test_interleaved_conversations_each_show_a_message_once(tmp_path):
    talks = [conversation(8, topic=f"kettle {number}") for number in range(100)]
    lines = folded(sent := list(chain(*zip(*talks, strict=True))))
    assert read(tmp_path / "t", lines) == numbered(sent)
    assert b"".join(lines).count(b"turn 3.") == 2 * len(talks)


def test_ordinary_calls_stay_whole_even_when_repeated():
    query = {"query": "{ orders { id } } " * 40, "variables": {"ids": list(range(200))}}
    sent = [exchange(request("POST /graphql", query), {"data": list(range(500))})] * 3
    assert folded(sent) == list(map(encode_exchange, numbered(sent)))


def test_a_change_in_one_turn_touches_two_lines():
    sent = conversation(20)
    bodies = (each.request.body.replace(b"user on the kettle, turn 7.", b"Hm.") for each in sent)
    edited = [replace(each, request=each.request.with_body(next(bodies))) for each in sent]
    pairs = enumerate(zip(folded(sent), folded(edited), strict=True))
    assert [number for number, (old, new) in pairs if old != new] == [7, 8]


def test_any_cut_leaves_a_cassette(tmp_path):
    lines = folded(sent := conversation(6, "anthropic"))
    for count in range(len(lines)):
        assert read(tmp_path / "t.partial", [*lines[:count], lines[count][:-9]]) == numbered(
            sent[:count]
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:2] + lines[3:], ":4: it repeats a part of call 2, which no earlier"),
        (lambda lines: lines[::-1], ":2: it repeats a part of call 4, which no earlier"),
        (lambda lines: [x.replace(b"turn 2", b"turn 9") for x in lines], ":5: .* edited since"),
        (lambda lines: [x.replace(b"[0, 4]", b"[0, 5]") for x in lines], ":4: .* no such part"),
        (lambda lines: [x.replace(b'"at"', b'"to"') for x in lines], ":3: .* cannot be read"),
        (lambda lines: [x.replace(b'"folded":2', b'"folded":3') for x in lines], ":3: it has 2"),
    ],
    ids=["deleted", "reversed", "edited", "range", "key", "count"],
)
def test_a_line_without_its_base_is_refused(tmp_path, damage, message):
    with pytest.raises(TooltapeError, match=message):
        read(tmp_path / "t", damage(folded(conversation(6))))


def test_a_folded_line_is_not_read_by_itself():
    with pytest.raises(ValueError, match="read without them"):
        decode_exchange(folded(conversation(2))[1])


def test_an_edit_holds_for_later_lines_once_its_check_is_deleted(tmp_path):
    records = [json.loads(x.replace(b"turn 2", b"turn 9")) for x in folded(conversation(6))]
    for record in records[3:5]:
        del record["request"]["json"]["messages"][0]["check"]
    lines = [json.dumps(record, sort_keys=True).encode() + b"\n" for record in records]
    assert read(tmp_path / "t", lines)[-1].request.body.count(b"turn 9") == 2


def test_a_merge_of_two_recordings_gives_each_its_own_beginning(tmp_path):
    ours, theirs = conversation(4), conversation(4, topic="toaster")
    mixed = chain(*zip(folded(ours), folded(theirs), strict=True))
    assert read(tmp_path / "t", mixed) == list(chain(*zip(*map(numbered, (ours, theirs)))))  # noqa: B905


def test_equal_lines_of_two_conversations_are_not_one_to_a_cache():
    theirs = [call([("user", "Hello. " * 50), *said(n + 1)[1:]]) for n in range(4)]
    ours, theirs = (linked(folded(each))[-1] for each in (conversation(4), theirs))
    assert (bytes(ours) == bytes(theirs), len({ours, theirs}), ours == theirs) == (True, 2, False)


def test_a_merge_of_two_that_differ_only_at_first_is_refused(tmp_path):
    ours = conversation(4)
    theirs = [call([("user", "Hello. " * 50), *said(n + 1)[1:]]) for n in range(4)]
    with pytest.raises(TooltapeError, match="two different lines have that number"):
        read(tmp_path / "t", folded(ours) + folded(theirs))


def test_repeats_that_double_are_stopped(tmp_path):
    def line(order, items, **more):
        sent = {"method": "POST", "url": "https://a.test/", "json": items}
        record = {"type": "exchange", "order": order, "ending": "reset", "request": sent, **more}
        return json.dumps(record).encode() + b"\n"

    repeats = ({"$repeats": n, "at": ["request", "json"], "items": [0, 2**n]} for n in range(60))
    lines = [line(n + 1, [repeat] * 2, folded=2) for n, repeat in enumerate(repeats)]
    with pytest.raises(TooltapeError, match="over 1,000 times its size"):
        read(tmp_path / "t", [line(0, ["x" * 100]), *lines])


def test_a_file_never_outgrows_what_a_reader_allows(tmp_path):
    sent = [exchange(request("POST /a", [{"role": "user", "content": "x" * 10**6}]), {})] * 300
    assert 1 < sum(len(line) > 10**6 for line in folded(sent)) < 4


def test_data_that_looks_like_a_repeat_stays_data(offline):
    alike = {"$repeats": 0, "at": ["arguments", "log"], "items": [0, 1]}
    logs = [said(2), said(3), [*said(3), alike], said(4)]
    sent = [exchange(request("POST /notes", {"log": log}), {}) for log in logs]
    assert Cassette(offline.record(*sent)).exchanges() == numbered(sent)
    trace, steps = replayed(offline, sent)
    assert (back := read_trace(trace)).steps == steps
    assert back.summary.ledger == back.ledger


def test_kept_lines_share_what_they_repeat(tmp_path):
    (tmp_path / "t").write_bytes(HEADER + b"".join(folded(conversation(150))))
    tracemalloc.start()
    lines = [line for line, _, _ in Cassette(tmp_path / "t").entries()]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10 * sum(map(len, lines))


def writer(path, **options):
    return CassetteWriter(path, load_key(), SanitizeSettings(), **options)


def test_version_1_is_appended_to_even_by_a_recorder_that_dies(tmp_path):
    path, sent = tmp_path / "tape.jsonl", numbered(conversation(6))
    path.write_bytes(HEADER.replace(b"2", b"1") + b"".join(map(encode_exchange, sent[:4])))
    appending = writer(path, extends=Cassette(path))
    for each in sent[4:]:
        appending.append(already_clean(each), [])
    appending.close()
    assert finish_leftover(partial_path(path), load_key(), SanitizeSettings()) == path
    assert (Cassette(path).header.version, Cassette(path).exchanges()) == (2, sent)
    assert path.read_text().count("user on the kettle, turn 0.") == 1


def test_a_line_that_a_full_disk_refused_is_no_base(tmp_path, monkeypatch):
    sent, recording = numbered(conversation(4)), writer(tmp_path / "tape.jsonl")
    recording.append(already_clean(sent[0]), [])
    with monkeypatch.context() as patch, pytest.raises(OSError, match="Bad file"):  # noqa: PT012
        patch.setattr(os, "pwrite", lambda *_: os.close(-1))
        recording.append(already_clean(sent[1]), [])
    for each in sent[2:]:
        recording.append(already_clean(each), [])
    recording.finish()
    assert Cassette(recording.path).exchanges() == [sent[0], *sent[2:]]


def test_steps_that_end_out_of_order_are_sorted_and_whole(offline, tmp_path):
    offline.record(*(sent := conversation(8, "a write with a log")))
    first, steps = replayed(offline, sent)
    trace = TraceWriter(tmp_path / "late.jsonl", read_trace(first).run)
    for index in (0, 3, 1, 2, 7, 6, 4, 5):
        trace.add(already_clean(steps[index]))
    assert read_trace(trace.path).steps == steps  # as a kill would leave it
    trace.close(None, 0)
    assert trace.path.read_bytes() == first.read_bytes()
    outline = read_outline(trace.path)
    assert list(map(outline.whole, outline.steps)) == steps
    assert len(outline.may_hold("assistant")) == 7


def about_ana(turns=5):
    """Her name is known only after the first message has named her."""
    opening = ("user", "Is Ana Reyes a customer? " + "Please look. " * 30)
    talk = [call([opening, *said(turn + 1)[1:]]) for turn in range(turns)]
    return [*talk[:3], exchange("GET /customers/1", ANA), *talk[3:]]


def test_a_name_learned_late_goes_from_every_line_that_repeats_it(offline):
    tape = offline.record(*about_ana())
    bodies = [each.request.body for each in Cassette(tape).exchanges()]
    assert b"Reyes" not in b"".join([tape.read_bytes(), *bodies])
    assert tape.read_text().count("a customer?") == 1


def test_erase_leaves_whole_files_without_the_person(offline, tmp_path):
    tape = offline.record(*(sent := about_ana()))
    trace, _ = replayed(offline, sent)
    surname = Cassette(tape).exchanges()[3].response.json()["full_name"].split()[1]
    assert surname in str(read_trace(trace).steps[-1].messages)
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    exchanges, steps = Cassette(tape).exchanges(), read_trace(trace).steps
    assert len(steps[-1].messages) == len(exchanges[-1].request.json()["messages"]) == 10
    assert surname not in f"{exchanges} {steps} {tape.read_text()} {trace.read_text()}"
    assert [path.read_text().count("a customer?") for path in (tape, trace)] == [1, 1]


def test_scan_names_the_line_that_shows_a_leak_and_resanitize_mends_all(offline, tmp_path):
    leak = ("user", f"Write to {ANA['email']} . " + "Please do. " * 30)
    sent = conversation(2) + [call([*said(2), leak, *said(n)]) for n in (1, 2, 3)]
    read(tape := tmp_path / "tape.jsonl", folded(sent))
    found = run("scan", tape).output
    assert ("tape.jsonl:4" in found, found.count("tape.jsonl:")) == (True, 1)
    assert run("resanitize", tape).exit_code == run("scan", tape).exit_code == 0
    assert "@mail.test" not in str(back := Cassette(tape).exchanges())
    assert len(back[-1].request.json()["messages"]) == 10


def test_resanitize_mends_a_folded_trace_and_then_leaves_it(offline, tmp_path):
    tape = offline.record(*(sent := conversation(5)))
    first, steps = replayed(offline, sent)
    trace = TraceWriter(first, read_trace(first).run)
    for step in steps:
        leak = {"role": "user", "content": f"Write to {ANA['email']}"}
        trace.add(already_clean(replace(step, messages=[leak, *step.messages])))
    trace.close(None, 0)
    assert run("resanitize", tape, first).exit_code == run("scan", first).exit_code == 0
    assert "@mail.test" not in str(back := read_trace(first).steps)
    assert (len(back[-1].messages), first.read_text().count(SYSTEM)) == (11, 1)
    before = first.read_bytes()
    assert (run("resanitize", first).exit_code, first.read_bytes()) == (0, before)


@pytest.mark.parametrize(("name", "kind"), [("out.har", "har"), ("out.yaml", "vcr")])
def test_an_export_holds_whole_requests(offline, tmp_path, name, kind):
    tape = offline.record(*conversation(4))
    assert run("export", tape, "-o", name, "--format", kind).exit_code == 0
    assert "$repeats" not in (tmp_path / name).read_text()
    assert run("import", name, "-o", "back.jsonl").exit_code == 0
    assert Cassette(tmp_path / "back.jsonl").exchanges() == Cassette(tape).exchanges()
