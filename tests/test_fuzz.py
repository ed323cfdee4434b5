"""The parsers that this project wrote raise only what they document, and their round trips hold.

A longer run: FUZZ_EXAMPLES=3000 pytest tests/test_fuzz.py
"""

import gzip
import io
import json
import os
import struct
import zipfile
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise
from unittest.mock import Mock
from urllib.parse import urlencode
from zlib import crc32

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pydantic import ValidationError

from tests.support.cli import REPOSITORY, read_lines
from tests.support.conversations import conversation
from tests.support.importing import har, har_entry, named
from tests.support.offline import exchange, request, response
from tooltape.cassette.format import LAYOUT, decode_exchange, encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.config_files import read_document
from tooltape.convert.importers import read_recording
from tooltape.errors import TooltapeError
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.unfolding import BrokenRepeatError, linked, own_part, whole
from tooltape.replay.stubs import Stub, StubError, Stubs
from tooltape.sanitize.formats import markup, tables
from tooltape.sanitize.formats.escapes import ANY_STYLE, Unescaped
from tooltape.sanitize.key import Key
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.sanitize.walker import Walker
from tooltape.tools.catalog import Catalog
from tooltape.tools.routes import Route, RouteTable, normal_path
from tooltape.tools.settings import ToolSettings
from tooltape.trace.reader import read_trace
from tooltape.transports.replayer.connect_protocol import ConnectProtocol
from tooltape.wire import aws_frames, chunks, embedded, events, mime, multipart, ranges, urls
from tooltape.wire.codings import unwrap
from tooltape.wire.content import content_of
from tooltape.wire.message import Message
from tooltape.wire.opened import Allowance
from tooltape.wire.wholes import whole_of

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")))
SAMPLES = REPOSITORY / "tests/samples/v1"
CATALOG = Catalog(ToolSettings())


def spelled_with(pieces):
    """Random text seldom gets past a parser's first line, so most of it is the format's own."""
    piece = st.sampled_from(pieces.split("|"))
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=2)), max_size=14).map("".join)


EVENTS = 'data:|data: |\n|\n\n|\r|\r\n|id: 1|:|{"delta":"a"}|{"text":"|"}|[|]'
FORMS = "a=|&|=|%|%ff|%C3%A9|+|[|]|password|&amp;|?|/|#|http://|u:p@"
MARKUP = "<a|</a>|>|/>|<| b=|\"|'|<![CDATA[|]]>|&amp;|&#|&#x0;|1;|<password>|<br>| "
TABLES = 'a,b\n|,|;|\t|"|""|\n|\r\n|email|1'
ESCAPES = '%41|%|%C3|%A9|%F0%9F|\\u00e9|\\ud83d|\\n|\\|\\"|&lt;|&#1;|&#55357;|a'
VALUES = (
    "a@b.co|+1 415 555 0132|4111111111111111|1980-02-03|12 Oak Street|王伟|１３|²| |dob: |token=|_"
)
ANY_TEXT = spelled_with(f"{EVENTS}|{FORMS}|{MARKUP}|{TABLES}|{ESCAPES}|{VALUES}")
NAMES = "name value first_name phone dob address card_number iban ssn token rows columns delta text"
FIELDS = st.sampled_from([*NAMES.split(), "type", "candidates"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | spelled_with(VALUES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)
MEDIA = st.sampled_from(
    [
        *("application/json", "text/event-stream", "text/csv", "text/html", urls.FORM_MEDIA_TYPE),
        *("multipart/mixed; boundary=b", aws_frames.MEDIA_TYPE, "text/plain; charset=gbk"),
        *("text/plain; charset=utf-16", f"{urls.FORM_MEDIA_TYPE}; charset=latin-1"),
    ]
)


class Unchanged(Walker):
    def prose(self, place, text):
        return text


@fuzz
@given(spelled_with(EVENTS), spelled_with("a|\n|: ").filter(lambda data: "\r" not in data))
def test_events(stream, data):
    parts = events.split_events(stream)
    assert "".join(events.edit_event(part, str) for part in parts) == stream
    assert len(events.event_ends(stream.encode())) == len(parts)
    for part in parts:
        if events.data_of(part) is not None:
            assert events.data_of(events.edit_event(part, lambda _: data)) == data


@fuzz
@given(spelled_with(FORMS), st.dictionaries(st.text(min_size=1), st.text()))
def test_forms(form, fields):
    assert urls.edit_form(form, str, lambda _, value: value) == form
    shouted = urls.edit_form(urlencode(fields), str, lambda _, value: value.upper())
    assert urls.parse_form(shouted) == {name: value.upper() for name, value in fields.items()}


@fuzz
@example("é/a|b", "é/a|b")
@given(
    spelled_with("/|a|{id}|{|}|*|**|%2F|%|?|=|.|https://|:443"), spelled_with("/|a|%2F|%|é|..|%41")
)
def test_routes(pattern, path):
    path = normal_path("/" + path)
    assert normal_path(path) == path
    try:
        route = Route.parse(f"GET /{pattern}")
    except ValueError:
        return
    asked = "GET", "https://api.shop.test", path, route.query
    assert bool(RouteTable([(route, "")]).find(*asked)) == bool(route.match(*asked))


@fuzz
@given(st.lists(st.binary(), min_size=1), spelled_with("--b|--|\r\n|\r\n\r\n|a: b|: |\n"))
def test_multipart(bodies, damaged):
    whole = Message(headers=(("Content-Type", "multipart/mixed; boundary=b"),))
    parts = [Message(headers=(("A", "b"),), body=body.replace(b"--", b"")) for body in bodies]
    assert multipart.split_parts(whole.with_body(multipart.join_parts(whole, parts))) == parts
    if found := multipart.split_parts(whole.with_text(f"--b\r\n{damaged}\r\n--b--")):
        assert multipart.split_parts(whole.with_body(multipart.join_parts(whole, found))) == found


@fuzz
@example(b"\0\6", b"", 0)
@given(st.binary(max_size=12), st.binary(), st.integers(0, 40))
def test_aws_frames_with_right_checksums_around_any_bytes(headers, payload, cut):
    def sealed(data):
        return data + crc32(data).to_bytes(4)

    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    stream = sealed(sealed(prelude) + headers + payload)
    frames = aws_frames.split_frames(stream)
    assert aws_frames.join_frames(frames) in (b"", stream)
    assert aws_frames.split_frames(stream + stream[:-1][:cut]) == frames


@fuzz
@given(spelled_with(MARKUP), spelled_with(TABLES))
def test_markup_and_tables_stay_as_they_were_when_no_value_changes(page, table):
    assert markup.edit_markup(Unchanged(Rules()), NOWHERE, page) == page
    assert tables.edit_table(Unchanged(Rules()), NOWHERE, table) == table


@fuzz
@given(spelled_with(ESCAPES))
def test_escapes(raw):
    view = Unescaped(raw, ANY_STYLE)
    offsets = [view.raw_offset(offset) for offset in range(len(view.text) + 1)]
    assert offsets == sorted(offsets)
    assert offsets[-1] == len(raw)


@fuzz
@given(st.lists(st.binary(min_size=1), min_size=1), st.integers(0, 5000))
def test_gzip_members(pieces, padding):
    body = bytes(padding).join(map(gzip.compress, pieces))
    assert unwrap(response(body, headers={"Content-Encoding": "gzip"})).body == b"".join(pieces)


@fuzz
@given(
    ANY_TEXT.map(str.encode) | JSON.map(lambda v: json.dumps(v).encode()) | st.binary(),
    MEDIA,
    ANY_TEXT,
)
def test_any_message_is_sanitized_stored_and_read_as_a_call(body, media, text):
    headers = {"Content-Type": media, "Cookie": text, "Link": text}
    sent = request("POST /" + urls.escape_target("".join(text.split()).encode()), body, headers)
    sanitizer = Sanitizer(SanitizeSettings(), StandIns(Key(b"k"), Traffic.PRODUCTION))
    clean = sanitizer.exchange(exchange(unwrap(sent), unwrap(response(body, 200, headers)))).value
    stored, _ = decode_exchange(encode_exchange(clean))
    assert CATALOG.read(stored.request).key == CATALOG.read(clean.request).key


@st.composite
def damaged(draw, document):
    """The document with one of its values replaced or removed."""
    document = holder = deepcopy(document)
    while True:
        key = draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (holder[key] and isinstance(holder[key], dict | list) and draw(st.integers(0, 4))):
            break
        holder = holder[key]
    if draw(st.integers(0, 4)):
        holder[key] = draw(JSON | ANY_TEXT)
    else:
        del holder[key]
    return document


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


def assert_read_or_refused(read, file):
    with suppress(TooltapeError):
        assert read(file) is not None


@fuzz
@given(
    damaged(read_lines(SAMPLES / "cassette.jsonl")[:3]),
    damaged(read_lines(SAMPLES / "trace.jsonl")),
)
def test_cassette_and_trace_lines(file, cassette, trace):
    for lines, read in [(cassette, lambda path: Cassette(path).exchanges()), (trace, read_trace)]:
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        assert_read_or_refused(read, file)


LONG = [{"role": "user", "content": letter * 260} for letter in 'abé"']
ITEMS = st.sampled_from([*LONG, "c" * 260, "yes", [], {"$repeats": 0}, {"a": "$repeats"}]) | JSON
EDITS = st.tuples(st.integers(0, 9), st.integers(0, 2), st.lists(ITEMS, max_size=3))
WRAPS = [
    lambda items: items,
    lambda items: {"system": "s" * 300, "messages": items, "again": items},
    lambda items: {"batch": [LONG[0], {"log": items}]},
    lambda items: [items, items],
]


@st.composite
def growing_lines(draw):
    """Whole lines, each with a list that is an edit of an earlier one's."""
    lists, lines, wraps = [LONG], [], draw(st.lists(st.sampled_from(WRAPS), min_size=1, max_size=2))
    for position in range(draw(st.integers(2, 8))):
        items, (at, gone, new) = list(draw(st.sampled_from(lists))), draw(EDITS)
        items[at : at + gone] = new
        lists.append(items)
        layout = draw(st.sampled_from([{}, {}, {"separators": (",", ":")}, {"indent": 2}]))
        body = json.dumps(draw(st.sampled_from(wraps))(items), **layout).encode()
        order = draw(st.sampled_from([position] * 5 + [0]))
        lines.append(encode_exchange(exchange(request("POST /a", body), {}, order=order)))
    return lines


@fuzz
@given(growing_lines(), st.data())
def test_folded_lines_come_back_byte_for_byte_or_not_at_all(lines, data):
    stored = list(map(Folder(LAYOUT).fold, lines))
    assert list(map(whole, linked(stored))) == lines
    kept = data.draw(st.lists(st.integers(0, len(lines) - 1), max_size=12))
    for position, line in zip(kept, linked([stored[n] for n in kept]), strict=True):
        with suppress(BrokenRepeatError):
            assert whole(line) == lines[position]


TALK = [replace(each, order=n) for n, each in enumerate(conversation(4, "anthropic"))]
FOLDED = [json.loads(line) for line in map(Folder(LAYOUT).fold, map(encode_exchange, TALK))]


@fuzz
@given(damaged(FOLDED))
def test_damaged_repeats(file, records):
    lines = [json.dumps(record).encode() + b"\n" for record in records]
    for line in linked(lines):
        json.loads(own_part(line))
    file.write_bytes(b'{"type":"cassette","version":2}\n' + b"".join(lines))
    assert_read_or_refused(lambda path: Cassette(path).exchanges(), file)


POSTED = {"mimeType": "multipart/form-data", "params": named(a="1")}
HAR = har(
    har_entry(request={"method": "POST", "headers": named(A="b"), "postData": POSTED}, time=1)
)
INTERACTION = {
    "request": {"method": "GET", "uri": "https://a.test/", "headers": {"A": ["b"]}, "body": None},
    "response": {"status": {"code": 200}, "headers": {}, "body": {"string": "a"}, "duration": "1s"},
    "recorded_at": "2024-01-01",
}
YAML = "a: |- |[|]|{|}|\n|  |&a |*a|<<: |? |!!binary |!!int |!!set |!!python/object/new:a |, |1|'"


@fuzz
@given(
    damaged(HAR).map(json.dumps)
    | damaged({"interactions": [INTERACTION]}).map(yaml.safe_dump)
    | spelled_with(YAML).map("interactions: {}".format)
    | spelled_with("4:type;|4:http;|7:version;|2:21#|0:~|}|]|1:|9:").map(
        lambda flow: f"{len(flow)}:{flow}}}"
    )
)
def test_importers(file, text):
    file.write_text(text, encoding="utf-8")
    assert_read_or_refused(read_recording, file)


@fuzz
@example(text="!!int ")
@given(spelled_with(YAML))
def test_handwritten_yaml(file, text):
    file.write_text(text, encoding="utf-8")
    assert_read_or_refused(lambda path: [read_document(path)], file)


@fuzz
@given(spelled_with("a.test|:|443|99999|[|]|::1|@|/| |HTTP/1.1|\r\n|%"), st.integers(0, 30))
def test_a_connect_head_gets_one_answer_however_it_is_cut(file, target, cut):
    head = b"CONNECT " + target.encode().replace(b"\n", b"") + b"\r\n\r\n"
    transport, entrance = Mock(), ConnectProtocol(Mock(), file, Counter(), Counter())
    entrance.connection_made(transport)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("asyncio.create_task", lambda coroutine: coroutine.close())
        for piece in filter(None, [head[:cut], head[cut:]]):
            entrance.data_received(piece)
    (written,) = transport.write.call_args_list
    assert written.args[0].startswith((b"HTTP/1.1 200 ", b"HTTP/1.1 400 "))


@fuzz
@given(
    spelled_with("a|.|0|-1|{{ id }}|{{|}}|{%|orders|'"),
    st.sampled_from(["set", "append"]),
    ANY_TEXT,
)
def test_stub_paths(path, change, argument):
    call = CATALOG.read(request("POST /a", {"id": argument}))
    state = {"orders": {}, "a": [1]}

    def run(stub):
        stubs = Stubs([Stub.model_validate({"tool": "*", **stub})], state, 0)
        try:
            stubs.answer(call, 1, commit=True)
        except StubError:
            assert stubs.state == state
        return stubs.state["orders"]

    assert run({"set": {"orders.{{ id }}": 1}}) == {argument: 1}
    with suppress(ValidationError):
        run({change: {path: 1}})


MAIL = (
    "From: a@b.co\n|Subject: =?utf-8?q?a=C3?= |=?x?b?QQ?=|MIME-Version: 1.0\r\n|\n|\r\n| |=\n|=4"
    "|Content-Type: multipart/mixed; boundary=b\n|\n--b\n|\n--b--\n|Content-Length: 3\r\n|YUBiLmNv"
    "|Content-Transfer-Encoding: base64\n|Content-Transfer-Encoding: quoted-printable\n"
    "|GET /a?b=c HTTP/1.1\r\n|HTTP/1.1 200 OK\r\n|Transfer-Encoding: chunked\r\n\r\n|0\r\n\r\n"
    "|Content-Range: bytes 2-1/0\r\n|Content-Type: text/plain; charset=utf-16\n"
)


def sanitized(answer):
    sanitizer = Sanitizer(SanitizeSettings(), StandIns(Key(b"k"), Traffic.PRODUCTION))
    clean = sanitizer.response(unwrap(answer), request("GET /")).value
    content_of(clean)
    return clean


@fuzz
@given(st.lists(st.binary(min_size=1)), spelled_with("0|1|f|;a=b|\r\n|\r\n|x-amz-a:b|a"))
def test_aws_chunks(pieces, damaged):
    def upload(body):
        return request("PUT /", body, {"Content-Encoding": "aws-chunked"})

    body = b"".join(b"%x;a=b\r\n%b\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"
    assert chunks.without_aws_chunks(upload(body)).body == b"".join(pieces)
    assert len(chunks.as_stored(upload(damaged.encode())).body) <= len(damaged.encode())


@fuzz
@given(spelled_with(MAIL), st.sampled_from(["message/rfc822", "application/http", "text/plain"]))
def test_mail_and_http_messages(text, media):
    answer = response(text.encode(), headers={"Content-Type": media})
    for opener in (mime.open_mail, mime.open_http):
        if opened := opener(answer, Allowance(answer.body)):
            assert opener(answer.with_body(opened.close(opened.parts)), None).parts == opened.parts
    sanitized(answer)
    sanitized(response({"raw": text}))
    embedded.mail_in(text)


@fuzz
@given(st.booleans(), st.dictionaries(st.integers(3, 170), st.integers(0, 255), max_size=3))
def test_damaged_archives(is_zip, damage):
    note = b"write to ana.reyes@mail.test"
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), note, zipfile.ZIP_DEFLATED)
    body = bytearray(packed.getvalue() if is_zip else gzip.compress(note, mtime=0))
    for at, byte in damage.items():
        body[at % len(body)] = byte
    assert "ana.reyes" not in str(content_of(sanitized(response(bytes(body)))))


@fuzz
@given(
    st.binary(min_size=1),
    st.lists(st.integers(1, 30)),
    spelled_with("bytes |0-0/1|0-|/*|9|-|/|\r\n\r\na\r\n--b\r\nContent-Range: "),
)
def test_byte_ranges(whole, cuts, damaged):
    like = response(b"", 206, {"Content-Type": "multipart/byteranges; boundary=boundary"})
    edges = sorted({0, len(whole), *(cut for cut in cuts if cut < len(whole))})
    spans = [ranges.Span(start, end, len(whole)) for start, end in pairwise(edges)]
    answer = ranges.recut(like, spans[::-1], whole, None, "")
    assert whole_of([exchange("GET /", answer)]).body == whole
    body = f"--b\r\nContent-Range: {damaged}\r\n\r\na\r\n--b--".encode()
    answer = response(body, 206, {"Content-Type": "multipart/byteranges; boundary=b"})
    assert all(span.end <= span.total for span, _ in ranges.pieces_of(answer))
    sanitized(answer)
