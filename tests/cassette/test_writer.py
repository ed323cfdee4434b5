"""What a cassette refuses to hold."""

import pytest
from msgspec.structs import replace

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (exchange("GET /a", response({}, status=0)), "its status is not an HTTP status"),
        (exchange("GET /a"), "it has no response"),
        (exchange("GET /a", {}, duration_ms=float("nan")), "its timing is not a number"),
        (
            exchange(replace(request("GET /a"), origin="https://shop.test:x"), {}),
            "its URL is not an HTTP URL",
        ),
    ],
)
def test_an_exchange_that_could_not_be_read_back_is_dropped(tmp_path, bad, reason):
    recording = RecordSession(tmp_path / "tape.jsonl", load_key(), SanitizeSettings())
    recording.add(bad)
    recording.add(exchange("GET /b", {}, order=1))
    assert [each.request.path for each in Cassette(recording.finish()).exchanges()] == ["/b"]
    assert recording.tally.dropped == {reason: 1}
