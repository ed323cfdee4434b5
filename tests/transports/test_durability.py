"""An answer ends only once its exchange is on disk, unless storing is behind."""

import asyncio
import threading

import aiohttp
import pytest

from tests.support.cli import read_lines
from tests.transports.conftest import storing_into
from tooltape.production.flags import gap_of
from tooltape.production.recording import open_recorder
from tooltape.project import load_project
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.transports.recorder import background_writer
from tooltape.transports.recorder.handover import Finish
from tooltape.transports.recorder.server import RecorderOptions

ANSWERS = {
    "sized": lambda call: call.reply({"ok": True}),
    "chunked": lambda call: call.stream([b"a", b"b"], "text/plain"),
    "bodiless": lambda call: call.reply(status=204),
}


class SlowDisk(RecordSession):
    def __init__(self, path):
        super().__init__(path, load_key(), SanitizeSettings())
        self.reached, self.ready = threading.Event(), threading.Event()

    def add(self, *what):
        self.reached.set()
        assert self.ready.wait(60)
        super().add(*what)


def record(folder, api, scenario):
    """`scenario` gets the disk, and a function that makes a whole call."""

    async def main():
        recorder = open_recorder(writer, catalog, RecorderOptions())
        async with recorder.serving(0) as port, aiohttp.ClientSession() as http:

            async def call(path):
                async with http.get(api.url + path, proxy=f"http://127.0.0.1:{port}") as answer:
                    await answer.read()

            try:
                await scenario(disk, call)
            finally:
                disk.ready.set()

    disk = SlowDisk(folder / "tape.jsonl")
    catalog = load_project(None).catalog()
    with storing_into(disk, catalog) as writer:
        disk.writer = writer
        asyncio.run(main())
        return read_lines(writer.ask(Finish(failed=False)).saved)[1:]


@pytest.mark.parametrize("framing", ANSWERS)
def test_an_answer_waits_for_the_disk_and_blocks_no_other_call(
    tmp_path, plain_api, monkeypatch, framing
):
    monkeypatch.setattr(background_writer, "WARM_UP_PATIENCE_S", 60)
    plain_api.routes["*"] = ANSWERS[framing]

    async def scenario(disk, call):
        first = asyncio.create_task(call("/first"))
        await asyncio.to_thread(disk.reached.wait, 20)
        second = asyncio.create_task(call("/second"))
        while len(plain_api.seen) < 2:
            await asyncio.sleep(0.01)
        assert not (await asyncio.wait([first, second], timeout=0.2))[0]
        disk.ready.set()
        await asyncio.gather(first, second)
        assert len(read_lines(tmp_path / "tape.jsonl.partial")) == 3

    assert len(record(tmp_path, plain_api, scenario)) == 2


def test_a_stuck_disk_delays_only_the_first_answers(tmp_path, plain_api, monkeypatch):
    monkeypatch.setattr(background_writer, "PATIENCE_S", 1)
    monkeypatch.setattr(background_writer, "WARM_UP_PATIENCE_S", 1)
    plain_api.routes["*"] = ANSWERS["sized"]

    async def scenario(_, call):
        for number in range(100):  # at a second each, the disk's own wait would run out
            await call(f"/{number}")

    assert len(record(tmp_path, plain_api, scenario)) == 100


def test_no_call_waits_behind_a_large_answer(tmp_path, plain_api, monkeypatch):
    monkeypatch.setattr(background_writer, "WARM_UP_PATIENCE_S", 600)
    large = {"text": "x " * 2**20}  # more than the line to the worker holds
    plain_api.routes.update({"GET /large": large, "GET /small": {}})

    async def scenario(_, call):
        await call("/large")
        monkeypatch.setattr(background_writer, "PATIENCE_S", 600)
        await call("/small")

    assert [line["response"]["json"] for line in record(tmp_path, plain_api, scenario)] == [
        large,
        {},
    ]


def test_a_backlog_is_bounded_and_its_losses_are_counted(tmp_path, plain_api, monkeypatch):
    monkeypatch.setattr(background_writer, "_MAX_BACKLOG_BYTES", 150_000)
    plain_api.routes["*"] = {"text": "x " * 50_000}

    async def scenario(disk, call):
        for number in range(5):
            await call(f"/{number}")
        assert disk.writer.tally.dropped == {background_writer.TOO_FAR_BEHIND: 3}

    assert len(record(tmp_path, plain_api, scenario)) == 2
    (cassette,) = tmp_path.glob("*.jsonl")
    assert background_writer.TOO_FAR_BEHIND in gap_of(cassette)
