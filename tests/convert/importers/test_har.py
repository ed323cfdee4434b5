import base64
import gzip
import json

import brotli
import pytest

from tests.support.importing import har, har_entry, imported, named
from tooltape.wire import multipart

BODY = b'{"total":19.90}'
ZIPPED = gzip.compress(BODY)


def b64(data):
    return base64.b64encode(data).decode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(offline, save):
    text = json.dumps(har(har_entry("https://api.shop.test/é b#top")), indent=1, ensure_ascii=False)
    (exchange,), _ = imported(offline, save(text))
    assert (exchange.request.target, exchange.response.body) == ("/%C3%A9%20b", b"ok")


@pytest.mark.parametrize(
    ("creator", "coding", "content"),
    [
        ("Firefox", "gzip", {"text": BODY.decode()}),
        ("Fiddler", "br", {"text": b64(BODY), "encoding": "base64"}),
        ("Charles", "br", {"text": b64(brotli.compress(BODY)), "encoding": "base64"}),
        ("Charles", "gzip", {"text": b64(ZIPPED), "encoding": "base64"}),
        ("Polly.JS", "gzip", {"text": json.dumps([ZIPPED[:9].hex(), ZIPPED[9:].hex()])}),
        (
            "Polly.JS",
            "gzip",
            {"text": json.dumps([b64(ZIPPED[:8]), b64(ZIPPED[8:])]), "encoding": "base64"},
        ),
        ("Polly.JS", "", {"text": BODY.hex(), "_isBinary": True}),
    ],
)
def test_each_producers_body_is_decoded(offline, creator, coding, content):
    answer = {"content": content, "headers": named(Content_Encoding=coding)}
    (exchange,), _ = imported(offline, har(har_entry(response=answer), creator=creator))
    assert exchange.response.body == BODY
    assert not exchange.response.header("content-encoding")


def test_a_decoded_image_loses_its_coding_and_text_gets_its_charset_back(offline):
    image = {"content": {"text": b64(b"\x89\0\xff"), "encoding": "base64"}}
    image["headers"] = named(Content_Encoding="gzip")
    text = {"content": {"text": "café", "mimeType": "text/plain; charset=iso-8859-1"}}
    (first, second), _ = imported(offline, har(har_entry(response=image), har_entry(response=text)))
    assert (first.response.headers, first.response.body) == ((), b"\x89\0\xff")
    assert second.response.body == b"caf\xe9"


def test_headers_and_fields_are_rebuilt_and_sanitized(offline):
    params = named(note="a b&c", password="hunter-" + "2222")
    form = {"method": "POST", "queryString": named(page="2")}
    form["headers"] = [{"name": ":authority", "value": "api.shop.test"}]
    form["postData"] = {"mimeType": "application/x-www-form-urlencoded", "params": params}
    upload = {"method": "POST", "postData": {"mimeType": "multipart/form-data", "params": params}}
    cookies = {"headers": named(Set_Cookie="a=1\nb=2")}
    (first, second), _ = imported(
        offline, har(har_entry(request=form, response=cookies), har_entry(request=upload))
    )
    assert first.request.headers == (("Content-Type", "application/x-www-form-urlencoded"),)
    assert first.request.body == b"note=a+b%26c&password=REDACTED"
    assert [value[:2] for _, value in first.response.headers] == ["a=", "b="]
    assert [part.body for part in multipart.split_parts(second.request)] == [b"a b&c", b"REDACTED"]
    step = offline.replay().call(
        "POST /a?page=2", b"note=a+b%26c&password=x", first.request.headers
    )
    assert step.source == "recorded"


def test_failures_timing_and_order_are_kept(offline):
    def failed(second, error):
        started = f"2024-05-01T12:00:0{second}+02:00"
        return har_entry(response={"status": 0, "_error": error}, startedDateTime=started, time=7.5)

    exchanges, _ = imported(
        offline,
        har(
            failed(3, None), failed(1, "net::ERR_NAME_NOT_RESOLVED"), failed(2, "net::ERR_ABORTED")
        ),
    )
    assert [e.ending for e in exchanges] == ["unreachable", "silence", "reset"]
    assert (exchanges[0].started_at, exchanges[0].duration_ms) == ("2024-05-01T10:00:01.000Z", 7.5)


def test_what_cannot_be_replayed_is_counted_by_reason(offline):
    exchanges, skipped = imported(
        offline,
        har(
            har_entry(response={"status": 304}),
            har_entry(response={"status": 302, "content": {"size": 90}}),
            har_entry("data:text/plain,hello"),
            har_entry("wss://api.shop.test/"),
            har_entry(request={"method": "CONNECT"}),
            har_entry(response={"status": 101}),
            har_entry(response={"content": {"size": 90}}),
            har_entry(response={"content": {"size": 2**21, "text": "a" * 2**20}}),
            har_entry(request={"method": "POST", "bodySize": 5}),
            har_entry(response={"status": 0, "_error": "net::ERR_BLOCKED_BY_CLIENT"}),
            {"request": 3},
            None,
        ),
    )
    assert [(e.response.status, e.response.body) for e in exchanges] == [(304, b""), (302, b"")]
    assert skipped == {
        "its URL is not HTTP or HTTPS": 2,
        "it is a tunnel, not a call": 1,
        "it is a WebSocket or another protocol than HTTP": 1,
        "the file lacks the body of its response": 2,
        "the file lacks the body of its request": 1,
        "the browser answered or blocked it by itself": 1,
        "its entry is malformed": 2,
    }
