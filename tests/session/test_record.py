"""Appending, overwriting, and what a crash leaves behind."""

import errno
import os
import signal
import subprocess

import pytest

from tests.support.offline import exchange
from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.writer import finish_leftover
from tooltape.errors import TooltapeError
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession

CUSTOMER = {"email": "ann.lee@mail.shop.io"}


@pytest.fixture
def tape(offline):
    return offline.record(exchange("GET /old", CUSTOMER))


def begin(path, if_exists, key=None):
    recording = RecordSession(path, key or load_key(), SanitizeSettings(), if_exists=if_exists)
    recording.add(exchange("GET /new", CUSTOMER))
    return recording


def crash(path, if_exists):
    """Leaves the partial file as a killed recorder would."""
    recording = begin(path, if_exists)
    content = partial_path(path).read_bytes()
    recording.discard()
    partial_path(path).write_bytes(content)
    return partial_path(path)


def finish(partial):
    return finish_leftover(partial, load_key(), SanitizeSettings())


def paths(cassette):
    return [item.request.path for item in Cassette(cassette).exchanges()]


def test_append_continues_the_order_and_the_stand_ins(tape):
    begin(tape, "append").finish()
    old, new = Cassette(tape).exchanges()
    assert (old.order, new.order, new.request.path) == (0, 1, "/new")
    assert old.response.json() == new.response.json() != CUSTOMER


def test_append_under_another_key_is_refused(tape):
    with pytest.raises(TooltapeError, match=r"another key.*TOOLTAPE_KEY"):
        begin(tape, "append", Key(b"another"))
    assert (paths(tape), list(tape.parent.iterdir())) == (["/old"], [tape])


def test_overwrite_keeps_a_link_and_the_permissions(tape):
    tape.chmod(0o644)
    link = tape.with_name("link.jsonl")
    link.symlink_to(tape)
    begin(link, "overwrite").finish()
    assert (paths(tape), link.is_symlink(), tape.stat().st_mode & 0o777) == (["/new"], True, 0o644)


def test_a_recording_that_met_a_full_disk_replaces_nothing(tape, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    recording = begin(tape, "overwrite")
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", full)
        recording.add(exchange("GET /lost", {}))
    assert (paths(recording.finish()), paths(tape)) == (["/new"], ["/old"])


def test_only_a_run_that_succeeds_overwrites(tooltape, tape, plain_api):
    def record(script):
        return tooltape.run("record", "tape.jsonl", "--overwrite", "--", "python", "-c", script)

    call = f"import httpx; httpx.get('{plain_api.url}/new')"
    assert "nothing was recorded, so tape.jsonl stays as it was" in record("pass").stderr
    assert "exited with 3, so tape.jsonl stays as it was" in record(f"{call}; exit(3)").stderr
    assert (paths(tape), paths(tape.with_name("tape.failed.jsonl"))) == (["/old"], ["/new"])
    assert (record(call).returncode, paths(tape)) == (0, ["/new"])


def test_a_killed_recording_is_private_replays_and_is_finished_next_time(tooltape, plain_api):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tooltape.folder, env=tooltape.env)

    git("init", "-q")
    plain_api.routes["*"] = CUSTOMER
    partial = tooltape.folder / "tape.jsonl.partial"
    with tooltape.record() as proxy:
        proxy.http.get(f"{plain_api.url}/me")
        while not paths(partial):
            pass
        proxy.stop(signal.SIGKILL)
    assert partial.stat().st_mode & 0o777 == 0o600
    assert git("status", "--porcelain") == b""
    assert CUSTOMER["email"] not in partial.read_text()
    partial.write_bytes(partial.read_bytes() + b'{"type":"exchange","ord')

    with tooltape.replay() as proxy:
        assert list(proxy.http.get(f"{plain_api.url}/me").json()) == ["email"]
    assert "unfinished" in proxy.stderr

    assert "finished tape.jsonl" in tooltape.run("record", "next.jsonl", "--", "true").stderr
    assert (paths(tooltape.folder / "tape.jsonl"), partial.exists()) == (["/me"], False)


def test_a_live_recorder_keeps_its_partial_file(tmp_path):
    path = tmp_path / "live.jsonl"
    recording = begin(path, "refuse")
    assert finish(partial_path(path)) is None
    with pytest.raises(TooltapeError, match="another recording is using this name"):
        begin(path, "overwrite")
    assert paths(recording.finish()) == ["/new"]


def test_a_crashed_append_is_finished_in_place(tape):
    assert finish(crash(tape, "append")) == tape
    assert paths(tape) == ["/old", "/new"]


def test_a_crashed_overwrite_is_finished_beside_the_old_cassette(tape):
    assert paths(finish(crash(tape, "overwrite"))) == ["/new"]
    assert paths(tape) == ["/old"]


def test_a_crashed_append_spares_a_cassette_that_changed_since(tape, offline):
    partial = crash(tape, "append")
    offline.record(exchange("GET /pulled", {}), name="pulled.jsonl").replace(tape)
    assert finish(partial).name == "tape.recovered.jsonl"
    assert paths(tape) == ["/pulled"]


def test_a_crash_before_the_old_lines_were_copied_loses_none(tape):
    partial = crash(tape, "append")
    partial.write_bytes(partial.read_bytes().splitlines(keepends=True)[0])
    assert (finish(partial), partial.exists(), paths(tape)) == (None, False, ["/old"])


@pytest.mark.parametrize("content", [b"", b"half a download", b"two\nlines\n"])
def test_another_programs_partial_file_is_left_alone(tmp_path, content):
    path = tmp_path / "notes.partial"
    path.write_bytes(content)
    assert (finish(path), path.read_bytes()) == (None, content)
