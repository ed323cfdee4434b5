"""What is not read is counted, also when old files are sanitized again."""

import base64
import gzip
import json

import pytest

from tests.production.test_erasing_wrapped import zipped
from tests.production.test_erasure import here, run, start  # noqa: F401
from tests.support.offline import exchange, request, response
from tooltape.production.flags import Flag, flags_of, write_flags
from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import chunks

NOTE = "she moved in with her sister, café"


def strictly(answer):
    sanitizer = Sanitizer(SanitizeSettings(strict=True), StandIns(Key(b"k"), Traffic.PRODUCTION))
    return sanitizer.response(answer, request("GET /")).value, sanitizer.uninspected


def test_json_in_undeclared_utf_16_is_not_taken_for_read():
    body = json.dumps({"note": NOTE}).encode("utf-16-le")
    clean, unread = strictly(response(body, headers={"Content-Type": "application/json"}))
    assert (clean.body, unread) == (b"", 1)


@pytest.mark.parametrize("charset", ["latin-1", "utf-16"])
def test_a_short_text_in_base64_of_another_charset_is_not_taken_for_an_id(charset):
    clean, unread = strictly(response({"note": base64.b64encode(NOTE.encode(charset)).decode()}))
    assert (clean.json(), unread) == ({"note": ""}, 1)


def test_what_stands_around_an_archives_members_is_read():
    note = NOTE.encode()
    head = b"\x1f\x8b\x08\x04" + bytes(6) + len(note).to_bytes(2, "little") + note
    for body in (head + gzip.compress(b"ok")[10:], zipped(b"ok") + note):
        clean, _ = strictly(response(body))
        assert clean.body
        assert note not in clean.body


def test_strict_knows_an_escaped_sentence():
    clean, _ = strictly(response({"note": NOTE.replace(" ", "%20")}))
    assert clean.json()["note"].startswith("text-")


def test_an_upload_that_was_sanitized_in_its_chunks_is_read_without_them():
    body = b"10\r\n12\r\nis longer than it was\r\n8;s=1\r\nshort\r\n2\r\n!!\r\n0\r\n\r\n"
    upload = request("PUT /", body, {"x-amz-decoded-content-length": "26"})
    assert chunks.as_stored(upload).body == b"12\r\nis longer than it wasshort!!"


def test_resanitize_counts_it_and_strict_reaches_a_flag(tmp_path):
    image = exchange("GET /image", response(b"\x89PNG\0"))
    path = start(tmp_path / "rec", "a", image, exchange("GET /a", {"note": NOTE})).finish()
    write_flags(path, [Flag(check="loop", message=f'note="{NOTE[:20]}..." five times')])
    assert "1 binary body not inspected" in run("resanitize", path).stderr
    (tmp_path / "tooltape.yaml").write_text("sanitize: {strict: true}")
    assert "1 binary body left out" in run("resanitize", path).stderr
    assert "moved in" not in path.read_text()
    assert [flag.check for flag in flags_of(path)] == ["loop"]
