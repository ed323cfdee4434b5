"""Imports a file of the test's making, without the command line."""

import json

from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import load_key
from tooltape.transports.file_import import import_recording


def imported(offline, content, name="tape.jsonl", key=None, if_exists="refuse"):
    """The exchanges of the new cassette, and what was skipped. `content` is bytes, text or JSON."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    file = offline.folder / "recording"
    file.write_bytes(content)
    settings = offline.project.settings.sanitize
    result = import_recording(
        file, offline.folder / name, key or load_key(), settings, (), if_exists
    )
    assert not result.tally.dropped
    offline.recorded = list(dict.fromkeys([*offline.recorded, name]))
    return Cassette(result.saved).exchanges(), result.skipped


def har(*entries, creator="WebInspector"):
    return {"log": {"version": "1.2", "creator": {"name": creator}, "entries": list(entries)}}


def har_entry(url="https://api.shop.test/a", request=(), response=(), **fields):
    answer = {"status": 200, "content": {"size": 2, "text": "ok"}, **dict(response)}
    sent = {"method": "GET", "url": url, **dict(request)}
    return {"request": sent, "response": answer, **fields}


def named(**values):
    return [{"name": name.replace("_", "-"), "value": value} for name, value in values.items()]
