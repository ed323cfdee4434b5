"""Whatever wraps a name is undone, and what cannot be opened is said."""

import base64
import email
import email.policy
import gzip
import hashlib
import io
import json
import re
import zipfile
from email.message import EmailMessage

import pytest

from tests.support.offline import exchange, request, response
from tooltape.cassette.format import encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import load_key
from tooltape.sanitize.scan.scanner import Scanner
from tooltape.session.record import RecordSession
from tooltape.wire import multipart

CSV = b"full_name,plan\nGwendolyn Abernathy,gold\nThaddeus Okonkwo,free\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
HEADER = b'{"type":"cassette","version":1}\n'


def b64(data):
    return base64.b64encode(data).decode()


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("people.csv", data)
    return packed.getvalue()


def mailed(data, coding="base64"):
    mail = EmailMessage()
    mail["Subject"], mail["To"] = "People", "REDACTED"
    mail.set_content("attached")
    mail.add_attachment(data, "text", "csv", cte=coding, filename="people.csv")
    return mail.as_bytes()


def attachment(mail):
    return list(email.message_from_bytes(mail).walk())[-1].get_payload(decode=True)


def batched(data):
    inner = b"PUT /files/1 HTTP/1.1\r\nContent-Type: text/csv\r\nContent-Length: %d\r\n\r\n%b"
    part = b"Content-Type: application/http\r\n\r\n" + inner % (len(data), data)
    changeset = b"Content-Type: multipart/mixed; boundary=c\r\n\r\n--c\r\n%b\r\n--c--" % part
    return b"--b\r\n%b\r\n--b--\r\n" % changeset


def unbatched(body):
    found = re.search(rb"Content-Length: (\d+)\r\n\r\n(.*)\r\n--c--", body, re.DOTALL)
    assert int(found[1]) == len(found[2])
    return found[2]


def chunked(data):
    signature = b";chunk-signature=" + b"0f" * 32
    pieces = (b"%x%b\r\n%b\r\n" % (len(p), signature, p) for p in (data[:20], data[20:]))
    return b"".join(pieces) + b"0%b\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n" % signature


def field(body):
    return base64.urlsafe_b64decode(json.loads(body)["raw"].rpartition(",")[2])


WRAPPINGS = {
    "aws-chunked": ({"X-Amz-Decoded-Content-Length": "1"}, chunked, bytes),
    "gzip": ({}, gzip.compress, gzip.decompress),
    "zip": ({}, zipped, lambda body: zipfile.ZipFile(io.BytesIO(body)).read("people.csv")),
    "changeset": ({"Content-Type": "multipart/mixed; boundary=b"}, batched, unbatched),
    "mail": ({"Content-Type": "message/rfc822"}, mailed, attachment),
    "quoted-printable": ({}, lambda data: mailed(data, "quoted-printable"), attachment),
    "gmail": (
        {},
        lambda data: {"raw": base64.urlsafe_b64encode(mailed(data)).decode()},
        lambda body: attachment(field(body)),
    ),
    "data-url": ({}, lambda data: {"raw": "data:text/csv;base64," + b64(data)}, field),
    "base64-gzip": (
        {},
        lambda data: {"raw": b64(gzip.compress(data))},
        lambda body: gzip.decompress(field(body)),
    ),
}


def scanned(offline, name="tape.jsonl"):
    settings = offline.project.settings.sanitize
    scanner = Scanner([offline.folder / name], settings, offline.folder, Cassette)
    return {leak.kind for leak in scanner.findings()}


def write_unsanitized(offline, *exchanges):
    (offline.folder / "old.jsonl").write_bytes(HEADER + b"".join(map(encode_exchange, exchanges)))


def assert_is_sanitized(table):
    assert re.fullmatch(rb"full_name,plan\n\S+ \S+,gold\n\S+ \S+,free\n", table)
    assert not re.search(rb"Gwendolyn|Abernathy|Thaddeus|Okonkwo", table)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_table_is_sanitized_scanned_and_matched(offline, wrapping):
    headers, wrap, unwrap = WRAPPINGS[wrapping]
    sent = exchange(request("POST /files", wrap(CSV), headers), {"id": 1})
    [stored] = Cassette(offline.record(sent)).exchanges()

    assert_is_sanitized(table := unwrap(stored.request.body))
    assert scanned(offline) == set()
    for data in (CSV, table):
        assert offline.replay().call("POST /files", wrap(data), headers).source == "recorded"

    write_unsanitized(offline, sent)
    assert scanned(offline, "old.jsonl") == {"name"}
    assert offline.replay("old.jsonl").call(sent.request).source == "recorded"


def test_encoded_words_of_a_mail(offline):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Dana Abernathy <dana@mail.test>", "Grüße von Dana Abernathy"
    mail.set_content("Grüße, " + "x" * 50 + " Dana Abernathy", cte="quoted-printable")
    path = offline.record(exchange("GET /mail", response(mail.as_bytes())))

    body = Cassette(path).exchanges()[0].response.body
    stored = email.message_from_bytes(body, policy=email.policy.default)
    name = stored["From"].addresses[0].display_name
    assert "Abernathy" not in name
    assert stored["Subject"] == f"Grüße von {name}"
    assert stored.get_content().endswith(f" {name}\n")


def ranged(start, end, data=CSV):
    headers = {"Content-Type": "text/csv", "Content-Range": f"bytes {start}-{end}/{len(data)}"}
    sent = request("GET /people.csv", headers={"Range": f"bytes={start}-{end}"})
    return exchange(sent, response(data[start : end + 1], 206, headers))


def test_ranges_are_sanitized_as_one_file_and_still_add_up(offline):
    data = CSV + b"Gwendolyn Abernathy,Bartholomew Quist\n"
    head = exchange("HEAD /people.csv", response(headers={"Content-Length": str(len(data))}))
    pieces = [ranged(0, 19, data), ranged(20, len(data) - 1, data)]
    later = exchange("GET /users/1", {"full_name": "Bartholomew Quist"})
    offline.record(head, *reversed(pieces), later)
    run = offline.replay()

    def ask(sent, headers=()):
        assert run.call(sent, headers=headers).source == "recorded"
        return run.answer

    first, second = (ask(piece.request) for piece in pieces)
    whole = first.body + second.body
    assert_is_sanitized(b"".join(whole.splitlines(keepends=True)[:3]))
    assert b"Quist" not in whole
    assert ask(head.request).header("content-length") == str(len(whole))
    assert second.header("content-range") == f"bytes 20-{len(whole) - 1}/{len(whole)}"
    assert ask("GET /people.csv", {"Range": "bytes=7-"}).body == whole[7:]
    assert ask("GET /people.csv").body == whole
    assert scanned(offline) == set()

    write_unsanitized(offline, *pieces)
    assert scanned(offline, "old.jsonl") == {"name"}


def test_an_etag_before_ranges_follows_a_name_that_is_learned_later(offline):
    data = b"plan\nBartholomew Quist\n"
    head = response(headers={"ETag": f'"{hashlib.md5(data).hexdigest()}"'})
    pieces = ranged(0, 9, data), ranged(10, len(data) - 1, data)
    later = exchange("GET /users/1", {"full_name": "Bartholomew Quist"})
    path = offline.record(exchange("HEAD /people.csv", head), *pieces, later)

    head, first, second, _ = (each.response for each in Cassette(path).exchanges())
    assert b"Quist" not in (whole := first.body + second.body)
    assert head.header("etag") == f'"{hashlib.md5(whole).hexdigest()}"'


def test_several_ranges_in_one_answer(offline):
    answer = response(status=206, headers={"Content-Type": "multipart/byteranges; boundary=b"})
    parts = [ranged(0, 19).response, ranged(20, len(CSV) - 1).response]
    answer = answer.with_body(multipart.join_parts(answer, parts))
    [stored] = Cassette(offline.record(exchange("GET /people.csv", answer))).exchanges()

    assert_is_sanitized(b"".join(part.body for part in multipart.split_parts(stored.response)))
    assert scanned(offline) == set()


def nested(levels):
    text = "some words"
    for _ in range(levels):
        text = b64(b"the text " * (len(text) < 16) + text.encode())
    return text


def answering(body, headers=()):
    return exchange("GET /file", response(body, headers=headers))


UNREAD = {
    "binary": answering(zipped(PNG)),
    "base64": answering({"photo": b64(PNG)}),
    "coding": answering(b"\xff\x00", {"Content-Encoding": "snappy"}),
    "charset": answering(b"caf\xe9", {"Content-Type": "text/plain; charset=klingon"}),
    "nesting": answering({"note": nested(15)}),
    "expansion": answering(gzip.compress(gzip.compress(b"a" * 10**6))),
    "range": ranged(20, 40),
    "upload part": exchange(request("PUT /f?partNumber=2&uploadId=1", CSV[20:]), {}),
}


@pytest.mark.parametrize("reason", UNREAD)
@pytest.mark.parametrize("setting", [{}, {"binary": "drop"}, {"strict": True}], ids=str)
def test_what_cannot_be_opened_is_counted_and_said_or_dropped(offline, reason, setting):
    offline.settings = {"sanitize": setting}
    settings = offline.project.settings.sanitize
    recording = RecordSession(offline.folder / "tape.jsonl", load_key(), settings)
    recording.add(UNREAD[reason])
    recording.finish()

    assert recording.tally.unread == {reason: 1}
    assert scanned(offline) == (set() if setting else {reason})
    assert offline.replay("tape.jsonl").call(UNREAD[reason].request).source == "recorded"


def test_strict_stores_no_free_text_and_still_replays(offline):
    offline.settings = {"sanitize": {"strict": True, "keep": ["title"]}}
    kept = {"id": "mia_li_3668", "status": "in progress", "title": "Desk lamp", "total": "12 EUR"}
    kept |= {"at": "3 March 2026 10:00", "tools": [{"description": "Finds an order"}]}
    note = {"note": "Gwendolyn Abernathy has moved out"}
    ticket = kept | note | {"full_name": "Gwendolyn Abernathy", "zh": "她搬去和姐姐住了"}
    recorded = exchange("GET /tickets/1", ticket), exchange(request("POST /notes", note), {})
    read, write = Cassette(offline.record(*recorded)).exchanges()

    stored = read.response.json()
    assert kept.items() <= stored.items()
    assert re.fullmatch(r"text-\w+ text-\w+", f"{stored['note']} {stored['zh']}")
    assert write.request.json() == {"note": stored["note"]}
    for text in (note["note"], stored["note"], f"{stored['full_name']} has moved out"):
        assert offline.replay().call("POST /notes", {"note": text}).source == "recorded"
    assert scanned(offline) == set()
    write_unsanitized(offline, exchange("GET /notes", {"note": "she has moved out"}))
    assert scanned(offline, "old.jsonl") == {"text"}


def test_scan_fails_on_what_is_uninspected_only_under_strict(tooltape):
    tooltape.write("old.jsonl", (HEADER + encode_exchange(ranged(20, 40))).decode())
    lenient = tooltape.run("scan", "old.jsonl")
    assert lenient.returncode == 0
    assert "1 range without its whole, not inspected" in lenient.stderr
    tooltape.write("tooltape.yaml", "sanitize: {strict: true}")
    assert tooltape.run("scan", "old.jsonl").returncode == 1


BOTO3 = """
    import io, sys, boto3
    from boto3.s3.transfer import TransferConfig

    files, got = boto3.client("s3", endpoint_url=sys.argv[1]), io.BytesIO()
    files.put_object(Bucket="crm", Key="people.csv", Body=%r)
    pieces = TransferConfig(multipart_threshold=7, multipart_chunksize=7)
    files.download_fileobj("crm", "export.csv", got, Config=pieces)
    print(got.getvalue().decode(), end="")
"""


@pytest.mark.parametrize("is_upload", [False, True], ids=["another file", "its upload"])
def test_boto3_uploads_in_chunks_and_downloads_in_ranges(tooltape, api, is_upload):
    export = CSV if is_upload else b"full_name,plan\nBartholomew Quist,gold\nIsolde Varga,free\n"
    etag = {"ETag": f'"{hashlib.md5(export).hexdigest()}"'}

    def get(call):
        start, end = call.seen.headers["Range"].removeprefix("bytes=").split("-")
        piece = ranged(int(start), int(end or len(export) - 1), export).response
        return call.reply(piece.body, status=206, headers=dict(piece.headers) | etag)

    api.routes["PUT /crm/people.csv"] = lambda call: call.reply(b"")
    api.routes["HEAD /crm/export.csv"] = lambda call: call.reply(export, headers=etag)
    api.routes["GET /crm/export.csv"] = get
    env = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
    env |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    agent = ("--", "python", tooltape.write("agent.py", BOTO3 % CSV), api.url)

    upstream = ("--upstream-ca", tooltape.upstream_ca)
    recorded = tooltape.run("record", "tape.jsonl", *upstream, *agent, env=env)
    assert recorded.stdout == export.decode(), recorded.stderr
    assert api.seen[0].headers["Content-Encoding"] == "aws-chunked"
    assert_is_sanitized(Cassette(tooltape.folder / "tape.jsonl").exchanges()[0].request.body)

    replayed = tooltape.run("replay", "tape.jsonl", "--trace", "trace.jsonl", *agent, env=env)
    assert replayed.returncode == 0, replayed.stderr
    assert_is_sanitized(replayed.stdout.encode())
    assert etag["ETag"][1:-1] not in tooltape.read()
    assert not re.search("Quist|Varga", replayed.stdout)
    assert set(tooltape.summary()["sources"]) == {"recorded"}
    scan = tooltape.run("scan", "tape.jsonl", "trace.jsonl")
    assert (scan.returncode, scan.stdout) == (0, "")
