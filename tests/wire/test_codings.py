import gzip
import json
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from tooltape.wire import codings
from tooltape.wire.codings import BodyTooLargeError, unwrap
from tooltape.wire.message import Message

PACKERS = [
    ("gzip", gzip.compress),
    ("X-GZIP", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", brotli.compress),
    ("zstd", zstandard.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
]


def labelled(body, *labels):
    return Message(headers=tuple(("Content-Encoding", label) for label in labels), body=body)


@pytest.mark.parametrize(("label", "pack"), PACKERS)
@given(body=st.binary() | st.text().map(str.encode))
def test_a_coding_is_undone(label, pack, body):
    assert unwrap(labelled(pack(body), label)) == Message(body=body)


@pytest.mark.parametrize("label", ["gzip", "deflate", "br", "zstd", "utf-8", "identity"])
@given(value=st.dictionaries(st.text(), st.integers()) | st.lists(st.text()))
def test_a_plain_body_with_a_false_label_is_read_as_it_is(label, value):
    body = json.dumps(value, ensure_ascii=False).encode()
    assert unwrap(labelled(body, label)) == Message(body=body)


def test_codings_in_separate_headers():
    assert unwrap(labelled(brotli.compress(gzip.compress(b"hi")), "gzip", "br")).body == b"hi"


@pytest.mark.parametrize(
    ("tail", "body"),
    [(gzip.compress(b"!", mtime=0), b"hi!"), (b"\0\0", b"hi"), (b"\r\nstray", b"hi")],
)
def test_what_follows_a_gzip_member(tail, body):
    assert unwrap(labelled(gzip.compress(b"hi") + tail, "gzip")).body == body


def test_a_cut_stream_gives_what_it_has():
    packer = zlib.compressobj(wbits=31)
    cut = packer.compress(b"data: 1\n\n") + packer.flush(zlib.Z_SYNC_FLUSH)
    assert unwrap(labelled(cut, "gzip")).body == b"data: 1\n\n"


def test_an_unknown_coding_keeps_its_label():
    assert unwrap(labelled(b"\xff\x00", "snappy")) == labelled(b"\xff\x00", "snappy")


@pytest.mark.parametrize(("label", "pack"), PACKERS)
def test_a_body_that_swells_past_the_limit_is_refused(monkeypatch, label, pack):
    monkeypatch.setattr(codings, "MAX_BODY_BYTES", 1000)
    with pytest.raises(BodyTooLargeError):
        unwrap(labelled(pack(bytes(1001)), label))


def test_measures_of_the_bytes_go_unless_there_is_no_body():
    measures = (("Content-Length", "900"), ("Content-MD5", "x"))
    message = Message(headers=(("Connection", "close"), *measures))
    assert unwrap(message).headers == measures
    assert unwrap(message.with_body(b"x")).headers == ()


def test_json_with_half_an_emoji_is_still_json():
    body = rb'["\ud83d", "\ude00\ud83d\ude00", "\\ud83d"]'
    assert unwrap(Message(body=body)).json() == ["\ufffd", "\ufffd\U0001f600", "\\ud83d"]
    assert unwrap(Message(body=b"text " + body)).body == b"text " + body
