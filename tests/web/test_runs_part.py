"""The list of a folder's runs."""

import os
import shutil
from pathlib import PurePosixPath

from tests.support.cli import REPOSITORY
from tests.support.offline import exchange
from tooltape.production.flags import Flag, write_flags
from tooltape.web.viewer import runs_part
from tooltape.web.viewer.view import View


def listed(offline, **words):
    view = View(offline.folder, PurePosixPath(), words, offline.project.catalog())
    return runs_part.render_runs(view)


def test_a_trace_is_no_run(offline):
    shutil.copy(REPOSITORY / "tests/samples/v1/trace.jsonl", offline.folder)
    assert listed(offline) == ""


def test_runs_are_marked_searched_and_filtered(offline):
    for name in ("calm", "loud", "open"):
        offline.record(exchange("POST /refunds", {}), name=f"{name}.jsonl")
    flag = Flag(check="<i class=planted>", message="twice", orders=(0,))
    write_flags(offline.folder / "loud.jsonl", [flag])
    (offline.folder / "open.jsonl").rename(offline.folder / "open.jsonl.partial")
    (offline.folder / "torn.jsonl").write_text('{"type":"cass')
    html = listed(offline)
    assert all(text in html for text in ("! partial", "! damaged", "/at/loud.jsonl?step=0"))
    assert "<i class" not in html
    for words, name in (({"q": "CAL"}, "calm"), ({"flagged": "1"}, "loud")):
        html = listed(offline, **words)
        assert html.count('scope="row"') == 1
        assert f">{name}</a>" in html


def test_only_the_page_is_read_and_the_newest_come_first(offline, monkeypatch):
    offline.record(exchange("GET /orders/1", {}))
    content, read = (offline.folder / "tape.jsonl").read_bytes(), []
    for number in range(300):
        (path := offline.folder / f"job-{number}.jsonl").write_bytes(content)
        os.utime(path, (number, number))
    describe = runs_part.describe
    monkeypatch.setattr(runs_part, "describe", lambda p, c: read.append(p.stem) or describe(p, c))
    assert "Page 2 of 7" in listed(offline, page="2")
    assert read == [f"job-{number}" for number in range(250, 200, -1)]
