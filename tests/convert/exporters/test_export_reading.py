"""What `scan` and a reader make of an export."""

import pytest

from tests.support.offline import exchange, request, response
from tests.support.traced import traced, turn
from tooltape.cassette.reader import Cassette
from tooltape.convert.exporters import export_cassette
from tooltape.report.export import export_file
from tooltape.sanitize.scan.scanner import Scanner
from tooltape.sanitize.settings import SanitizeSettings


@pytest.mark.parametrize(("kind", "name"), [("vcr", "a.yaml"), ("vcr", "a.json"), ("har", "a.har")])
def test_scan_flags_only_real_cookies(offline, kind, name):
    sent = request("GET http://shop.test/me", None, {"Cookie": f"sid={'c0' * 12}; theme=dark"})
    given = response({}, headers={"Set-Cookie": f"sid={'d1' * 12}; Path=/; SameSite=Lax"})
    path = offline.folder / name
    export_file(offline.record(exchange(sent, given)), kind, path)

    def found():
        scanner = Scanner([path], SanitizeSettings(), offline.folder, Cassette)
        return [leak.kind for leak in scanner.findings()]

    assert found() == []
    path.write_text(path.read_text().replace("sid=REDACTED", f"sid={'c0' * 12}"))
    assert found() == ["secret"]


def test_a_har_export_counts_what_was_not_http(offline):
    cassette = offline.record(turn("user", "Hi"), traced("refund", {}, {}))
    (note,) = export_cassette("har", cassette)[1]
    assert note.endswith("stand under made-up hosts: 2")
