import pytest

from tests.support.offline import exchange
from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError


@pytest.fixture
def tape(offline):
    return offline.record(exchange("GET /a", {"note": "退\u2028款"}), exchange("GET /b", [2]))


def test_what_editors_and_git_do_to_a_file_changes_nothing(tape):
    clean = Cassette(tape).exchanges()
    tape.write_bytes(b"\xef\xbb\xbf" + tape.read_bytes().replace(b"\n", b" \r\n\r\n").rstrip())
    assert Cassette(tape).exchanges() == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"cassette"', b'"run"', r":1: not a cassette \(found a trace"),
        (b'"version":2,', b"", ":1: its first line has no format version"),
        (b'"key":', b'"stand_ins":', ":1: corrupt header"),
        (b"\n", b"\n<<<<<<< HEAD\n", ":2: a marker of an unresolved merge"),
        (b'"status":200', b'"status":"ok"', ":2: corrupt exchange"),
        (b'"response"', b'"reponse"', r":2: corrupt exchange \(it has no response"),
        (b"https://api.shop.test/b", b"/b", ":3: corrupt exchange"),
        (b'"json":[2]', b'"base64":"?"', ":3: corrupt exchange"),
        ("退".encode(), b"\xff", ":2: corrupt exchange"),
    ],
)
def test_damage_is_named_with_its_line(tape, old, new, message):
    tape.write_bytes(tape.read_bytes().replace(old, new, 1))
    with pytest.raises(TooltapeError, match=message):
        Cassette(tape).exchanges()
