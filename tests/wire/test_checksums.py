import base64
import hashlib
import zlib

from tests.support.offline import exchange, response
from tooltape.wire import checksums
from tooltape.wire.codings import unwrap


def checksums_of(body):
    def b64(name):
        return base64.b64encode(hashlib.new(name, body).digest()).decode()

    return {
        "content-md5": b64("md5"),
        "x-amz-crc32": str(zlib.crc32(body)),
        "x-amz-checksum-sha256": b64("sha256"),
        "digest": f"SHA={b64('sha1')}, SHA-256={b64('sha256')}",
        "content-digest": f"sha-512=:{b64('sha512')}:",
    }


def test_a_client_that_verifies_an_answer_passes_and_no_checksum_is_stored(tooltape, offline):
    body = b'{"email": "ana.reyes@mail.test"}\n'
    offline.record(exchange("GET /a", response(body, headers=checksums_of(body))))
    assert not any(value in tooltape.read() for value in checksums_of(body).values())
    with tooltape.replay() as server:
        answer = server.http.get("https://api.shop.test/a")
    assert b"ana.reyes" not in answer.content
    assert checksums_of(answer.content).items() <= dict(answer.headers).items()
    assert "x-tooltape-checksums" not in answer.headers


def test_what_cannot_be_made_anew_is_left_out():
    headers = {"x-amz-checksum-crc32": "AAAAAA==-3", "Digest": "unixsum=1", "Content-MD5": "0" * 32}
    whole, piece = (checksums.renewed(unwrap(response(b"a", s, headers))) for s in (200, 206))
    assert whole.headers == (("content-md5", hashlib.md5(b"a").hexdigest()),)
    assert piece.headers == ()
