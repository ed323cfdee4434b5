import json

import httpx
import pytest
import requests
import vcr
import yaml
from msgspec.structs import replace

from tests.support.importing import har_entry, imported
from tests.support.offline import exchange, request, response
from tooltape.convert.exporters import FORMATS, export_cassette
from tooltape.errors import TooltapeError
from tooltape.sanitize.key import Key, load_key
from tooltape.session.record import RecordSession

CUSTOMER = {
    "first_name": "Marta",
    "email": "marta@corp.io",
    "phone": "+1 415 867 5309",
    "sku": "A-7731",
}
BINARY = b"\xff\xd8=\0&\x80"
COOKIES = [("Set-Cookie", "a=0123456789abcdef01"), ("X-A", "b"), ("Set-Cookie", "b=2")]
EVENTS = {"Content-Type": "text/event-stream"}


@pytest.fixture
def cassette(offline):
    gbk = {"Content-Type": "text/plain; charset=gbk"}
    exchanges = [
        exchange("GET /customers/1?x=%2F", response(CUSTOMER, headers=COOKIES)),
        exchange(request("POST /upload", BINARY), response(BINARY), ending="late", duration_ms=9.5),
        exchange("POST /refunds", ending="reset", started_at="2024-05-01T10:00:01.000Z"),
        exchange("GET /text", response("你好\r\n ".encode("gbk"), headers=gbk)),
        exchange(
            "GET /feed", response(b"data: 1\n\n", headers=EVENTS), ending="silence", event_ms=(4.0,)
        ),
        exchange("GET /cut", response(b'{"a": 19.90, '), ending="reset"),
        exchange(request("GET /me", headers={"Authorization": "Bearer " + "k3y" * 9}), {"id": 1}),
        exchange("HEAD /big", response(headers={"Content-Length": "900"})),
        exchange(
            request("POST /login", {"password": "hunter-" + "2222"}), {"access_token": "t0k" * 9}
        ),
    ]
    recording = RecordSession(
        offline.folder / "tape.jsonl", load_key(), offline.project.settings.sanitize
    )
    for order, item in reversed(list(enumerate(exchanges))):  # they ended in another order
        recording.add(replace(item, order=order * 2))
    return recording.finish()


@pytest.mark.parametrize("key", [None, Key(b"a colleague's")], ids=["same key", "other key"])
@pytest.mark.parametrize("name", [*FORMATS, "cassette"])
def test_export_then_import_changes_nothing(offline, cassette, name, key):
    content = export_cassette(name, cassette)[0] if name in FORMATS else cassette.read_bytes()
    imported(offline, content, "back.jsonl", key)
    assert (offline.folder / "back.jsonl").read_text() == cassette.read_text()


def test_what_is_added_to_an_export_by_hand_is_sanitized(offline, cassette):
    document = json.loads(export_cassette("har", cassette)[0])
    entries = document["log"]["entries"]
    customer = json.loads(entries[0]["response"]["content"]["text"])
    entries[0]["response"]["content"]["text"] = json.dumps({**customer, "cc": "olaf@corp.io"})
    entries.insert(1, har_entry(response={"content": {"text": "ask marta@corp.io"}}))
    (first, second, *_), _ = imported(offline, document, "back.jsonl")
    assert "corp.io" not in (offline.folder / "back.jsonl").read_text()
    assert first.response.json().items() > customer.items()
    assert second.response.text() == f"ask {customer['email']}"


def test_a_cassette_is_sanitized_again_under_todays_settings(offline, cassette):
    offline.settings = {"sanitize": {"secret": ["sku"]}}
    before = cassette.read_text().splitlines()
    (first, *_), _ = imported(offline, cassette.read_bytes(), if_exists="overwrite")
    after = "\n".join(cassette.read_text().splitlines()[1:])
    assert "A-7731" not in after
    assert after.replace(first.response.json()["sku"], "A-7731") == "\n".join(before[1:])


def test_a_cursor_stays_until_it_is_declared_a_secret(offline):
    pages = offline.record(
        exchange("GET /a", {"next_cursor": "abcDEF123456"}),
        exchange("GET /a?token=abcDEF123456", {"last": True}),
    ).read_text()
    imported(offline, pages, "same.jsonl")
    assert (offline.folder / "same.jsonl").read_text() == pages
    offline.settings = {"sanitize": {"secret": ["next_cursor"]}}
    imported(offline, pages, "strict.jsonl")
    assert "abcDEF123456" not in (offline.folder / "strict.jsonl").read_text()


def test_stand_ins_of_two_keys_are_not_appended_to_each_other(offline, cassette):
    other = Key(b"a colleague's")
    imported(offline, {"log": {"entries": [har_entry()]}}, "theirs.jsonl", other)
    with pytest.raises(TooltapeError, match="another key"):
        imported(offline, cassette.read_bytes(), "theirs.jsonl", other, "append")


def test_har_shows_a_failure_as_browsers_do(cassette):
    entries = json.loads(export_cassette("har", cassette)[0])["log"]["entries"]
    failed = entries[2]["response"]
    assert (failed["status"], failed["_error"]) == (0, "net::ERR_CONNECTION_RESET")


@pytest.mark.parametrize("client", [requests, httpx])
def test_vcrpy_plays_an_export(offline, client, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    url = "http://127.0.0.1:9"
    cassette = offline.record(
        exchange(f"GET {url}/a?b=1", response({"city": "北京"}, headers=COOKIES)),
        exchange(request(f"POST {url}/upload", BINARY), response(BINARY, 201)),
        exchange(f"GET {url}/cut", response(b"ha"), ending="reset"),
    )
    content, (note,) = export_cassette("vcr", cassette)
    path = offline.folder / "tape.yaml"
    path.write_bytes(content)
    # For httpx, vcrpy tells an empty body from none.
    match_on = ["method", "uri", *(["raw_body"] if client is requests else [])]
    with vcr.use_cassette(path, record_mode="none", match_on=match_on) as tape:
        assert client.get(f"{url}/a?b=1").json() == {"city": "北京"}
        upload = client.post(
            f"{url}/upload", **{"data" if client is requests else "content": BINARY}
        )
        assert (upload.status_code, upload.content) == (201, BINARY)
        assert tape.all_played
    assert len(yaml.safe_load(content)["_tooltape"]["failures"]) == 1
    assert note.endswith(": 1")
