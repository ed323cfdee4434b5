"""Each documented limit, just inside and just past it. The servers' are tested with them."""

import gzip
import json
import tracemalloc

import pytest

from tests.support.importing import imported
from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.config_files import read_document
from tooltape.convert.importers import source
from tooltape.errors import TooltapeError
from tooltape.sanitize.scan.scanner import Scanner
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.tools.schema.document import read_published
from tooltape.wire.limits import MAX_DEPTH, TooDeepError

PASSWORD = "hunter" + "2-x9"
DOUBLINGS = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
PAST_THE_LIMITS = {
    "flow": ("a: " + "[" * 100 + "]" * 100, "nested over the limit of 100"),
    "past libyaml's stack": ("a: " + "[" * 200_000, "nested over the limit of 100"),
    "block": ("- " * 200_000 + "a", "nested over the limit of 100"),
    "chained": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100)),
        "nested over the limit of 100",
    ),
    "doublings": (DOUBLINGS, "aliases expand to over 1,000,000"),
    "long text": (f"a: &a {'x' * 64_000}\nb: [{'*a,' * 1000}]", "aliases expand"),
    "endless": ("a: &a [*a]", "aliases expand"),
}


def objects(depth):
    return b'{"value":' * depth + b"1" + b"}" * depth, {}


def records(depth):
    pairs, odd = divmod(depth, 2)
    return b'[{"next":' * pairs + (b"[]" if odd else b"1") + b"}]" * pairs, {}


def lists_around_a_string(depth):
    inner = json.dumps("[" * (depth - 50) + "]" * (depth - 50))
    return f"{'[' * 50}{inner}{']' * 50}".encode(), {}


def parts(depth):
    body, media = "a", "text/plain"
    for level in range(depth):
        body = f"--b{level}x\r\nContent-Type: {media}\r\n\r\n{body}\r\n--b{level}x--\r\n"
        media = f"multipart/mixed; boundary=b{level}x"
    return body.encode(), {"Content-Type": media}


def form(depth):
    return b"[a]" * depth + b"=1", {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize("nested", [objects, records, lists_around_a_string, parts, form])
def test_a_body_may_nest_as_far_as_stated_and_no_further(offline, nested):
    offline.record(exchange(request("POST /a", *nested(MAX_DEPTH)), {"ok": True}))
    replay = offline.replay()
    assert replay.call("POST /a", *nested(MAX_DEPTH)).source == "recorded"
    for depth in (MAX_DEPTH + 1, 2000):
        with pytest.raises(TooDeepError):
            replay.call("POST /a", *nested(depth))


def test_markup_is_sanitized_at_any_depth(offline):
    page = f"{'<value>' * 5000}<password>{PASSWORD}</password>".encode()
    cassette = offline.record(exchange("GET /a", response(page)))
    assert PASSWORD not in cassette.read_text()


@pytest.mark.parametrize(
    ("depth", "protocol"), [(MAX_DEPTH, "graphql"), (MAX_DEPTH + 1, "rest"), (2000, "rest")]
)
def test_graphql_past_the_limit_is_a_plain_call_and_a_mutation_stays_a_write(
    offline, depth, protocol
):
    query = "mutation" + "{a" * depth + "}" * depth
    call = offline.project.catalog().read(request(f"GET /graphql?query={query}"))
    assert (call.protocol, call.effect) == (protocol, "write")


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
def test_every_reader_of_yaml_has_the_same_limits(offline, name):
    text, problem = PAST_THE_LIMITS[name]
    path = offline.folder / "file.yaml"
    path.write_text(text)
    for read in (read_document, read_published, lambda _: imported(offline, path.read_text())):
        with pytest.raises(TooltapeError, match=rf":\d+: .*{problem}"):
            read(path)
    findings = Scanner([path], SanitizeSettings(), offline.folder, Cassette).findings()
    assert [finding.kind for finding in findings] == ["too deep"]


@pytest.mark.parametrize("read", [read_document, read_published])
def test_yaml_within_the_limits_is_read(tmp_path, read):
    path = tmp_path / "file.yaml"
    path.write_text(f"a: &a {'[' * 98}1{']' * 98}\nb: [{'*a,' * 1000}]")
    document = read(path)
    assert document["b"] == [document["a"]] * 1000


def test_a_gzipped_file_is_measured_before_it_is_held(offline, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 32 * 2**20)
    bomb = gzip.compress(bytes(2**20)) * 33
    tracemalloc.start()
    try:
        with pytest.raises(TooltapeError, match="unpacks to over the limit"):
            imported(offline, bomb)
        assert tracemalloc.get_traced_memory()[1] < 4 * 2**20
    finally:
        tracemalloc.stop()
