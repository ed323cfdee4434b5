"""A folder of runs without a server, on a clock that the test moves."""

import os
import shutil
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import wait_until
from tests.support.cli import read_lines
from tests.support.offline import exchange, response
from tooltape.cassette.run_names import cassette_of_run
from tooltape.production import run_folder as module
from tooltape.production.flags import gap_of
from tooltape.production.run_folder import RunFolder
from tooltape.production.sampling import is_error, is_sampled
from tooltape.production.settings import FolderSettings
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import UNKEYED
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings


class Runs:
    def __init__(self, path, **settings):
        self.path, self.now = path, 0.0
        self.folder = RunFolder(
            path, load_key(), SanitizeSettings(), FolderSettings(**settings), clock=lambda: self.now
        )

    def call(self, run_id, target="/a", answer=None, failed=False):
        answered = response(answer or {}, 500 if failed else 200)
        self.folder.add(exchange(f"GET {target}", answered), Catalog(ToolSettings()), run_id)

    def pass_time(self, seconds, busy=()):
        self.now += seconds
        self.folder.tidy(busy)

    def close(self, **options):
        """The paths that each file holds."""
        self.folder.finish(**options)
        assert not self.folder.tally.dropped
        return {
            path.name: [line["request"]["url"][-2:] for line in read_lines(path)[1:]]
            for path in self.path.iterdir()
        }


def test_an_idle_run_is_finished_and_added_to_when_it_returns(tmp_path):
    runs = Runs(tmp_path)
    runs.call("one", "/a", {"email": "mia@shop-mail.com"})
    runs.call("streaming")
    runs.pass_time(299)
    runs.call("two")
    runs.pass_time(1, busy={"streaming"})
    wait_until(lambda: runs.folder.runs["kept"])
    assert sorted(os.listdir(tmp_path)) == [
        "one.jsonl",
        "streaming.jsonl.partial",
        "two.jsonl.partial",
    ]
    runs.call("one", "/b", {"note": "wrote to mia@shop-mail.com"})
    assert runs.close()["one.jsonl"] == ["/a", "/b"]
    _, first, second = read_lines(tmp_path / "one.jsonl")
    assert first["order"] < second["order"]
    assert second["response"]["json"]["note"] == f"wrote to {first['response']['json']['email']}"
    assert "mia@" not in (tmp_path / "one.jsonl").read_text()


@pytest.mark.parametrize("when", ["before", "open", "on hold", "finished"])
def test_a_run_with_a_gap_is_flagged_and_kept_for_good(tmp_path, when):
    runs = Runs(tmp_path, sample=0, max_open_runs=1)
    if when != "before":
        runs.call("cut", failed=when == "finished")
    if when == "on hold":
        runs.call("other")
    if when == "finished":
        runs.pass_time(300)
    wait_until(lambda: not runs.folder.finishing)
    runs.folder.mark_gap("too slow", "cut")
    if when == "before":
        runs.call("cut")
    runs.call("whole", failed=True)
    assert runs.close() == {"cut.jsonl": ["/a"], "whole.jsonl": ["/a"]}
    (again := Runs(tmp_path)).call("cut", "/b")
    assert again.close()["cut.jsonl"] == ["/a", "/b"]
    assert gap_of(tmp_path / "cut.jsonl") == "a call is missing (too slow)"
    assert gap_of(tmp_path / "whole.jsonl") is None


def test_runs_beyond_the_cap_take_turns_and_lose_nothing(tmp_path):
    runs, descriptors = Runs(tmp_path, max_open_runs=2), len(os.listdir("/dev/fd"))
    for target in ("/a", "/b", "/c"):
        for number in range(10):
            runs.call(f"r{number}", target)
            assert len(os.listdir("/dev/fd")) <= descriptors + 10
    assert runs.close() == {f"r{number}.jsonl": ["/a", "/b", "/c"] for number in range(10)}


def test_a_low_descriptor_limit_lowers_the_cap(tmp_path, monkeypatch):
    monkeypatch.setattr(module.resource, "getrlimit", lambda _: (24, 24))
    runs = Runs(tmp_path)
    for number in range(10):
        runs.call(f"r{number}")
    wait_until(lambda: runs.folder.runs["kept"] == 7)
    assert len(list(tmp_path.glob("*.partial"))) == 3
    assert len(runs.close()) == 10


def test_a_slow_finish_holds_up_no_other_run(tmp_path, monkeypatch):
    started, release, finish = threading.Event(), threading.Event(), RecordSession.finish

    def slow(recording):
        started.set()
        assert release.wait(20)
        return finish(recording)

    monkeypatch.setattr(RecordSession, "finish", slow)
    runs = Runs(tmp_path)
    runs.call("one")
    runs.pass_time(300)
    assert started.wait(20)
    runs.call("two")
    assert len(read_lines(tmp_path / "two.jsonl.partial")) == 2
    release.set()
    assert set(runs.close()) == {"one.jsonl", "two.jsonl"}


@pytest.mark.parametrize("cap", [1, 100])
def test_sampling_keeps_whole_runs_and_every_run_with_an_error(tmp_path, cap):
    runs, ids = Runs(tmp_path, sample=0.3, max_open_runs=cap), [f"r{n}" for n in range(12)]
    chosen = {run_id for run_id in ids if is_sampled(run_id, 0.3)}
    failing = min(set(ids) - chosen)
    for target in ("/a", "/b", "/c"):
        for run_id in ids:
            runs.call(run_id, target, failed=(run_id, target) == (failing, "/b"))
    runs.pass_time(300)
    runs.call(failing, "/d")
    expected = {f"{run_id}.jsonl": ["/a", "/b", "/c"] for run_id in chosen}
    assert chosen
    assert runs.close() == expected | {f"{failing}.jsonl": ["/a", "/b", "/c", "/d"]}


def test_the_sample_has_the_size_that_was_asked_for():
    sizes = [sum(is_sampled(f"r{n}", share) for n in range(10_000)) for share in (0, 0.1, 1)]
    assert sizes == [0, pytest.approx(1000, abs=100), 10_000]


def test_a_failed_agent_keeps_its_runs(tmp_path):
    runs = Runs(tmp_path, sample=0, max_open_runs=1)
    runs.call("one")
    runs.call("two")
    assert set(runs.close(failed=True)) == {"one.jsonl", "two.jsonl"}


@pytest.mark.parametrize(
    ("answer", "ending", "expected"),
    [
        (response({}), "complete", False),
        (response(status=304), "complete", False),
        (response(b":\n\n", headers={"Content-Type": "text/event-stream"}), "silence", False),
        (response({"ok": False}), "complete", True),
        (response({}, 429), "complete", True),
        (response({}), "late", True),
        (None, "reset", True),
    ],
)
def test_what_counts_as_an_error(offline, answer, ending, expected):
    assert (
        is_error(exchange("GET /a", answer, ending=ending), offline.project.catalog()) is expected
    )


def test_traffic_without_a_run_is_cut_into_cassettes_of_a_bounded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_UNKEYED_EXCHANGES", 3)
    runs = Runs(tmp_path)
    for _ in range(7):
        runs.call(UNKEYED)
    files = runs.close()
    assert sorted(map(len, files.values())) == [1, 3, 3]
    assert all(name.startswith("unkeyed.") for name in files)


@given(st.lists(st.text(min_size=1) | st.text("aA.-/", min_size=1), unique=True, max_size=8))
def test_any_ids_get_distinct_visible_names_inside_the_folder(home, ids):
    paths = [cassette_of_run(home, run_id) for run_id in ids]
    assert len({path.name.lower() for path in paths}) == len(ids)
    assert all(p.parent == home and p.name[0].isalnum() and p.name.isascii() for p in paths)


@pytest.mark.parametrize(
    "run_id",
    [
        "mia@shop-mail.com",
        "../../mia",
        "mia" * 200,
        "4242" * 4,
        "_".join(["sk", "live", "a1" * 12]),
    ],
)
def test_a_private_or_unsafe_id_is_written_nowhere_and_still_leads_to_its_run(tmp_path, run_id):
    runs = Runs(tmp_path)
    runs.call(run_id)
    path = cassette_of_run(tmp_path, run_id)
    assert list(runs.close()) == [path.name]
    assert path.name.startswith("run.")
    assert run_id not in path.name + path.read_text()


def test_a_run_never_adds_to_someone_elses_cassette(offline):
    before = offline.record(exchange("GET /x", {}), name="incident.jsonl").read_bytes()
    runs = Runs(offline.folder)
    runs.call("incident")
    assert runs.close()[cassette_of_run(offline.folder, "incident").name] == ["/a"]
    assert (offline.folder / "incident.jsonl").read_bytes() == before


def test_retention_deletes_the_oldest_of_its_own_cassettes_and_nothing_else(offline):
    folder, runs = offline.folder, Runs(offline.folder)
    for name in "abcd":
        runs.call(name)
    runs.close()
    offline.record(exchange("GET /x", {}), name="mine.jsonl")
    shutil.copy(folder / "a.jsonl", folder / "saved.jsonl")
    (folder / "link.jsonl").symlink_to("saved.jsonl")
    (folder / "notes.jsonl").write_text("not a cassette\n")
    for name, days in {"a": 9, "b": 3, "c": 2, "d": 1, "mine": 99, "saved": 99}.items():
        os.utime(folder / f"{name}.jsonl", (time.time() - days * 86_400,) * 2)
    size = (folder / "d.jsonl").stat().st_size / 1e6

    def left(**settings):
        Runs(folder, **settings).folder.finish()
        return {path.stem for path in folder.iterdir()}

    others = {"mine", "saved", "link", "notes"}
    assert left() == others | set("abcd")
    assert left(max_age_days=7) == others | set("bcd")
    assert left(max_size_mb=size * 2.5) == others | set("cd")
    assert left(max_size_mb=size / 2) == others
