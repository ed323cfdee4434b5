"""Personal data in headers that are not UTF-8."""

import pytest

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.wire.message import decode_headers, header_bytes

NAMES = [
    ("José García", "latin-1"),
    ("欧阳建国", "gbk"),
    ("歐陽建國", "big5"),
    ("Иван Петров", "cp1251"),
]


def download(name, charset):
    value = f'attachment; filename="{name}.pdf"'.encode(charset)
    headers = decode_headers([(b"Content-Disposition", value)])
    return exchange("GET /file", response(b"ok", headers=headers))


def stored(path, header):
    messages = (m for e in Cassette(path).exchanges() for m in (e.request, e.response))
    return [header_bytes(value) for m in messages if (value := m.header(header))]


@pytest.mark.parametrize("is_known_first", [True, False])
@pytest.mark.parametrize(("name", "charset"), [*NAMES, ("谢伟", "gbk")])  # the last is valid UTF-8
def test_a_known_name_leaves_a_file_name(offline, name, charset, is_known_first):
    both = [download(name, charset), exchange("GET /user", {"full_name": name})]
    path = offline.record(*(reversed(both) if is_known_first else both))
    (value,) = stored(path, "content-disposition")
    assert not any(word.encode(charset) in value for word in name.split())
    assert value.startswith(b'attachment; filename="')
    assert value.endswith(b'.pdf"')


@pytest.mark.parametrize("header", ["X-Customer-Name", "X-Street-Address", "X-Member"])
@pytest.mark.parametrize(("name", "charset"), NAMES)
def test_a_personal_header_is_replaced_in_any_charset(offline, header, name, charset):
    offline.settings = {"sanitize": {"personal": ["x_member"]}}
    sent = request("GET /me", headers=decode_headers([(header.encode(), name.encode(charset))]))
    (value,) = stored(offline.record(exchange(sent, {})), header.lower())
    assert not any(word.encode(charset)[:4] in value for word in name.split())
    assert offline.replay().call(sent).source == "recorded"


@pytest.mark.parametrize(("name", "charset"), NAMES[:2])
def test_a_name_has_one_stand_in_in_header_and_body(offline, name, charset):
    headers = decode_headers([(b"X-Customer-Name", name.encode(charset))])
    path = offline.record(exchange(request("GET /me", headers=headers), {"full_name": name}))
    (value,) = stored(path, "x-customer-name")
    assert offline.replay().call("GET /me").result == {"full_name": value.decode(charset)}


@pytest.mark.parametrize(
    ("name", "charset"), [("发票", "gbk"), ("reçu", "latin-1"), ("счёт", "cp1251")]
)
def test_other_bytes_stay_beside_known_names(offline, name, charset):
    people = exchange("GET /users", [{"full_name": each} for each, _ in NAMES])
    (value,) = stored(offline.record(people, download(name, charset)), "content-disposition")
    assert value == f'attachment; filename="{name}.pdf"'.encode(charset)
