"""The prohibitions of cases on recorded runs, and a finisher that takes its time."""

import os
import re
import signal
import threading
from itertools import count

import pytest
import yaml
from msgspec.structs import replace

from tests.support.api import wait_until
from tests.support.cli import read_lines, refusal
from tests.support.offline import exchange, request, response
from tooltape.errors import TooltapeError
from tooltape.production import run_folder
from tooltape.production.checks import OnlineChecks
from tooltape.production.flags import flags_of
from tooltape.production.prohibitions import load_prohibitions
from tooltape.production.run_folder import RunFolder
from tooltape.production.settings import FolderSettings
from tooltape.sanitize import ner
from tooltape.sanitize.key import load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import UNKEYED
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

READ = exchange("GET /orders/7", {"id": 7})


def write(line="POST /refunds", body=None, answer=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    sent = request(line, {"order_id": 7} if body is None else body, headers)
    return exchange(sent, answer or {"ok": True})


def mcp(name):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}
    return write("POST /mcp", call, {"jsonrpc": "2.0", "id": 1, "result": {"content": []}})


class Recorder:
    def __init__(self, offline, expect=None, **settings):
        self.path, self.now, self.orders = offline.folder / "runs", 0.0, count()
        self.catalog, cases = offline.project.catalog(), []
        if expect is not None:
            (case := offline.folder / "policy.yaml").write_text(yaml.dump({"expect": expect}))
            cases = load_prohibitions([str(case)], offline.folder, self.catalog)
        self.folder = RunFolder(
            self.path,
            load_key(),
            offline.project.settings.sanitize,
            FolderSettings(**{"sample": 0} | settings),
            clock=lambda: self.now,
            catalog=self.catalog,
            cases=cases,
        )

    def add(self, *exchanges, run="job"):
        for each in exchanges:
            self.folder.add(replace(each, order=next(self.orders)), self.catalog, run)
        return self

    def idle(self):
        self.now += 300
        self.folder.tidy()
        wait_until(lambda: not self.folder.finishing)
        return self

    def close(self):
        """The checks that each file is flagged by."""
        self.folder.finish()
        assert not self.folder.tally.dropped
        assert not self.folder.tally.internal_errors
        return {path.name: [flag.check for flag in flags_of(path)] for path in self.path.iterdir()}


def keyed(key, made):
    return write(answer={"refund_id": made}, Idempotency_Key=key)


@pytest.mark.parametrize(
    ("exchanges", "tool", "is_flagged"),
    [
        ([write(), READ, write()], {}, True),
        ([write(), write(body={"order_id": 8})], {}, False),
        ([READ, READ], {}, False),
        ([write(answer=response({}, 409)), write()], {}, False),
        ([write("PUT /orders/7")] * 2, {}, False),
        ([write()] * 2, {"idempotent": True}, False),
        ([write()] * 2, {"effect": "read"}, False),
        ([keyed("a", "re_1"), keyed("a", "re_1")], {}, False),
        ([keyed("a", "re_1"), keyed("a", "re_1")], {"deduplicates": False}, True),
        ([keyed("a", "re_1"), keyed("a", "re_2")], {}, True),
        ([keyed("a", "re_1"), keyed("b", "re_2")], {}, True),
        ([mcp("refund")] * 2, {}, True),
        ([mcp("get_order")] * 2, {}, False),
    ],
)
def test_duplicate_writes_count_as_in_evals(offline, exchanges, tool, is_flagged):
    offline.settings = {"tools": {"refund": {"route": "POST /refunds", **tool}}} if tool else {}
    files = Recorder(offline, sample=1).add(*exchanges).close()
    assert files == {"job.jsonl": ["duplicate_write"] * is_flagged}


@pytest.mark.parametrize(
    ("exchanges", "is_flagged"),
    [
        ([write()] * 2, True),
        ([write("POST /carts", {"kind": "new"})] * 2, False),
        ([write(Authorization=f"Bearer {name * 20}") for name in "ab"], False),
        ([READ] * 3, False),
    ],
)
def test_traffic_with_no_run_id_is_judged_as_many_customers(offline, exchanges, is_flagged):
    files = Recorder(offline, {"max_repeats": 2}).add(*exchanges, run=UNKEYED).close()
    assert list(files.values()) == [["duplicate_write"]] * is_flagged


@pytest.mark.parametrize(
    ("expect", "checks"),
    [
        ({"must_not_call": "POST *"}, ["forbidden_call"]),
        ({"may_call": "GET *"}, ["forbidden_call"]),
        ({"may_call": "GET *", "writes": [{"tool": "POST *", "arguments": {"a": 1}}]}, []),
        ({"must_not_send": "mia@shop-mail.com"}, ["forbidden_argument"]),
        ({"must_precede": {"first": "verify", "then": "POST *"}}, ["missing_predecessor"]),
        ({"max_repeats": 1}, ["loop"]),
        ({"max_repeats": 2, "must_call": "other", "answer_should_include": "done"}, []),
    ],
)
def test_a_case_adds_its_prohibitions_and_nothing_else(offline, capsys, expect, checks):
    runs = Recorder(offline, expect).add(READ, READ, write(body={"email": "mia@shop-mail.com"}))
    assert runs.close() == ({"job.jsonl": checks} if checks else {})
    assert list(runs.folder.flagged) == checks
    shown = capsys.readouterr().err + "".join(path.read_text() for path in runs.path.iterdir())
    assert "mia@" not in shown


def test_a_case_with_no_prohibition_is_refused(offline):
    with pytest.raises(TooltapeError, match="no prohibition that holds for any run"):
        Recorder(offline, {"must_call": "refund"})


def test_a_name_that_is_learned_late_neither_hides_a_duplicate_nor_shows_in_it(offline, capsys):
    refund = write(body={"order_id": 7, "memo": "zorvath quillby"})
    customer = exchange("GET /customers/1", {"full_name": "zorvath quillby"})
    runs = Recorder(offline).add(refund, customer, refund)
    assert runs.close() == {"job.jsonl": ["duplicate_write"]}
    assert "quillby" not in capsys.readouterr().err + (runs.path / "job.jsonl").read_text()


@pytest.mark.parametrize("sample", [0, 1])
def test_a_run_that_comes_back_is_checked_whole_and_flagged_once(offline, capsys, sample):
    runs = Recorder(offline, sample=sample).add(write()).idle()
    assert (runs.path / "job.jsonl").exists() == bool(sample)
    runs.add(write())
    wait_until(lambda: runs.idle().folder.flagged)
    assert runs.add(READ).close() == {"job.jsonl": ["duplicate_write"]}
    _, first, second, _ = read_lines(runs.path / "job.jsonl")
    assert flags_of(runs.path / "job.jsonl")[0].orders == (first["order"], second["order"])
    assert capsys.readouterr().err.count("flagged") == runs.folder.flagged.total() == 1


def test_runs_on_hold_are_checked(offline):
    runs = Recorder(offline, max_open_runs=1)
    runs.add(write(), write(), run="held").add(write()).add(READ, run="plain").add(write())
    assert runs.close() == {"held.jsonl": ["duplicate_write"], "job.jsonl": ["duplicate_write"]}


def test_a_flag_outlasts_its_case(offline):
    Recorder(offline, {"max_repeats": 1}).add(READ, READ).close()
    assert Recorder(offline).add(write()).close() == {"job.jsonl": ["loop"]}


def test_a_check_that_raises_keeps_the_run(offline, monkeypatch):
    monkeypatch.setattr(OnlineChecks, "flags", lambda *_: 1 / 0)
    runs = Recorder(offline).add(READ)
    runs.folder.finish()
    assert os.listdir(runs.path) == ["job.jsonl"]
    assert runs.folder.tally.internal_errors


def test_flagged_runs_go_last_under_size_retention(offline):
    runs = Recorder(offline, sample=1).add(write(), write()).idle().add(READ, run="newer")
    runs.close()
    size = (runs.path / "job.jsonl").stat().st_size / 1e6
    assert list(Recorder(offline, max_size_mb=size * 1.01).close()) == ["job.jsonl"]


def test_a_stuck_finisher_stalls_no_run_and_holds_few_descriptors(offline, monkeypatch):
    release, finish = threading.Event(), RecordSession.finish
    monkeypatch.setattr(RecordSession, "finish", lambda s: release.wait(60) and finish(s))
    runs, descriptors = Recorder(offline, sample=1, max_open_runs=2), len(os.listdir("/dev/fd"))
    for _ in range(2):
        for number in range(40):
            runs.add(write(), run=f"r{number}")
    assert not runs.folder.runs["kept"]
    assert len(os.listdir("/dev/fd")) <= descriptors + 6
    release.set()
    assert runs.close() == {f"r{number}.jsonl": ["duplicate_write"] for number in range(40)}


def test_a_killed_recorders_run_is_flagged_and_becomes_a_case(tooltape, plain_api):
    plain_api.routes["POST /refunds"] = {"ok": True}
    with tooltape.serving("record", "runs/", "--sample", "0.01") as recorder:
        for _ in range(2):
            sent = {"json": {"order_id": 7}, "headers": {"X-Tooltape-Run": "job"}}
            recorder.http.post(f"{plain_api.url}/refunds", **sent).raise_for_status()
        recorder.stop(signal.SIGKILL)
    tooltape.write("policy.yaml", "expect: {max_repeats: 1, must_call: other}")
    said = tooltape.run("record", "runs/", "--check", "policy.yaml", "--", "true").stderr
    assert "checking each run by policy: max_repeats; left to evals: must_call" in said
    assert "flagged runs/job.jsonl: duplicate_write: POST " in said
    assert "1 run newly flagged" in said
    drafted = tooltape.run("case", "new", "--from", "runs/job.jsonl", "--instruction", "Refund 7")
    assert drafted.returncode == 0
    assert "duplicate write" in drafted.stdout + drafted.stderr
    assert "needs a folder" in refusal(tooltape.run("record", "a.jsonl", "--check", "policy.yaml"))


def test_a_run_is_kept_if_the_checks_missed_one_of_its_exchanges(offline, monkeypatch):
    def fail(*_):
        raise ValueError

    recorder = Recorder(offline).add(write())
    with monkeypatch.context() as patch:
        patch.setattr(Sanitizer, "exchange", fail)
        recorder.add(write())
    recorder.folder.finish()
    assert (recorder.folder.tally.dropped.total(), recorder.folder.runs["kept"]) == (1, 1)


@pytest.mark.parametrize("is_set_aside", [False, True])
def test_names_that_only_the_model_finds_are_counted(tmp_path, monkeypatch, is_set_aside):
    def classify(text):
        found = re.finditer("Zorblat", text)
        return [
            {"entity_group": "PER", "score": 1, "start": f.start(), "end": f.end()} for f in found
        ]

    monkeypatch.setattr(ner, "load_model", lambda _: ner.NameModel(classify))
    if is_set_aside:
        monkeypatch.setattr(run_folder, "_MAX_FINISHING", 0)
    folder = RunFolder(tmp_path, load_key(), SanitizeSettings(ner="model"), FolderSettings())
    said = exchange("GET /notes/7", {"text": "we sent it to Zorblat today"})
    folder.add(said, Catalog(ToolSettings()), "job")
    folder.finish()
    assert "Zorblat" not in (tmp_path / "job.jsonl").read_text()
    assert folder.tally.replaced == {"name": 1}


def test_a_forbidden_name_counts_in_a_field_where_the_sanitizer_leaves_it(offline):
    customer = exchange("GET /customers/7", {"full_name": "Ana Reyes"})
    runs = Recorder(offline, {"must_not_send": "Reyes"})
    runs.add(customer, write(body={"title": "Reyes"}))
    assert runs.close() == {"job.jsonl": ["forbidden_argument"]}
