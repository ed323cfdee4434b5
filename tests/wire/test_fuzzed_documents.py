"""A document inside an argument gives its fields or stays text, and can be stored either way."""

import base64
import gzip
import io
import json
import os
import zipfile
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.offline import response
from tooltape.wire import checksums, embedded, jsontext, mime, urls, wrappings
from tooltape.wire.content import content_of
from tooltape.wire.opened import Allowance, ExpansionError

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")))

XML = (
    '<a>|</a>|<b/>|<p:a xmlns:p="u">|</p:a>|<a xmlns="">|<a xml:space="preserve" k="1">'
    "|<![CDATA[|]]>"
    '|<a xmlns:x="http://www.w3.org/2001/XMLSchema-instance" x:type="x:t">|&lt;|&#0;|&e;|[1]|\n'
    '|<!DOCTYPE a>|<!DOCTYPE a [<!ENTITY e "x">]>|<?xml version="1.0" encoding="x"?>|<!--|-->'
)
LINES = '{"a":|1}|[|]|{}|\n|\r\n|"\\ud83d"|1e999|,| '
BATCH = (
    "--b\n|\n--b\n|\n--b--|\r\n|\n\n|GET /a HTTP/1.1\n|MIME-Version: 1.0\n|Content-ID: <a + 1>\n"
    "|Content-Type: multipart/mixed; boundary=b\n|Content-Type: text/plain; charset=utf-7\n"
    f"|Content-Type: {urls.FORM_MEDIA_TYPE}\n|Content-Transfer-Encoding: quoted-printable\n"
    "|Content-Transfer-Encoding: base64\n|To: =?utf-7?q?+2AA-?=\n|+2AA-|e30=|a=%ff|=ff|<a/>|{}"
)


def spelled_with(pieces):
    piece = st.sampled_from(pieces.split("|"))
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=2)), max_size=10).map("".join)


def in_base64(data):
    return base64.b64encode(data).decode()


@fuzz
@given(
    spelled_with(XML).map("<a>{}</a>".format)
    | spelled_with(XML)
    | spelled_with(LINES)
    | spelled_with(BATCH).map("--b\n{}\n--b--".format)
    | spelled_with(BATCH).map("MIME-Version: 1.0\n{}".format)
)
def test_xml_lines_batches_and_mail(text):
    for found in (
        embedded.fields_in(text),
        embedded.mail_in(text),
        embedded.mail_in(in_base64(text.encode())),
        embedded.packed_in(in_base64(gzip.compress(text.encode(), mtime=0))),
    ):
        assert jsontext.parse(jsontext.dump(found)) == found


@fuzz
@given(
    st.text("a&<>\"' é", min_size=1), st.lists(st.dictionaries(st.text(), st.text()), min_size=2)
)
def test_values_come_back(text, lines):
    xml = f"<a k={quoteattr(text)}>{escape('x' + text)}</a>"
    assert embedded.fields_in(xml) == {"a": {"@k": text, "#text": "x" + text}}
    assert embedded.fields_in("\n".join(map(json.dumps, lines))) == lines


@fuzz
@given(st.booleans(), st.dictionaries(st.integers(4, 400), st.integers(0, 255), max_size=6))
def test_a_damaged_zip_that_opens_also_closes(is_zip64, damage):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ("é.csv", "b/"):
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=is_zip64) as member:
                member.write(b"a,b\n1,2\n")
    body = bytearray(packed.getvalue())
    for at, byte in damage.items():
        body[at % len(body)] = byte
    with suppress(ExpansionError):
        if opened := wrappings.open_body(response(bytes(body)), Allowance(bytes(body))):
            assert wrappings.is_archive(opened.close(opened.parts))


@fuzz
@given(st.sampled_from(sorted(checksums.HEADERS)), spelled_with("sha-256|md5|crc32c|=|,|:|-3|hex"))
def test_checksums_are_made_only_of_the_body(name, value):
    answer = checksums.noted(response(b"body", headers={name: value}))
    assert checksums.renewed(answer).body == b"body"
    noted = response(b"body", headers={"x-tooltape-checksums": f"{name}:{value}"})
    assert checksums.renewed(noted).header("x-tooltape-checksums") is None


@pytest.mark.parametrize("depth", [150, 50_000])
def test_what_is_packed_too_deep_stays_text(depth):
    deep = b"[" * depth + b"]" * depth
    packed = in_base64(gzip.compress(deep, 0))
    mail = f"MIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\n{in_base64(deep)}"
    assert (embedded.packed_in(packed), embedded.mail_in(mail)) == (packed, mail)


@pytest.mark.parametrize("media", ["text/plain", urls.FORM_MEDIA_TYPE])
@pytest.mark.parametrize("charset", ["utf-7", "unicode_escape", "raw_unicode_escape", "punycode"])
def test_no_charset_gives_text_that_cannot_be_stored(media, charset):
    answer = response(
        b"order=+2AA-\\ud800%2B2AA-", headers={"Content-Type": f"{media}; charset={charset}"}
    )
    assert "order" in jsontext.dump(content_of(answer))


def test_encoded_words_are_read_only_in_charsets():
    assert mime.decode_words("=?utf-7?q?Ren+AOk-+2AA-?=") == "René\ufffd"
    assert mime.decode_words("=?punycode?q?a-b?=") == "=?punycode?q?a-b?="
