import time
from email.utils import formatdate

import pytest
import requests
import vcr

from tests.support.cli import REPOSITORY
from tests.support.importing import imported
from tests.support.offline import exchange, request, response
from tests.support.vcr_player import CLIENTS, play
from tooltape.cassette.reader import Cassette
from tooltape.client.protocol import FUNCTIONS
from tooltape.report.export import export_file
from tooltape.sanitize.kinds import jwt

URL = "http://127.0.0.1:9"
BINARY = b"\xff\xd8=\0&\x80"
EVENTS = {"Content-Type": "text/event-stream"}
GBK = {"Content-Type": "text/plain; charset=gbk"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}

pytestmark = pytest.mark.parametrize("serializer", ["yaml", "json"])


@pytest.fixture
def export(tmp_path, serializer, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")

    def export(cassette):
        export_file(cassette, "vcr", tmp_path / f"export.{serializer}")
        return tmp_path / f"export.{serializer}"

    return export


def test_the_shops_cassettes_play(export):
    cassettes = sorted((REPOSITORY / "cassettes").glob("*.jsonl"))
    assert cassettes
    for cassette in cassettes:
        whole = [each for each in Cassette(cassette).exchanges() if each.response]
        assert play(export(cassette), "requests", whole) == len(whole) > 0


@pytest.mark.parametrize("client", CLIENTS)
def test_each_ending_and_body_plays_or_is_named(offline, export, serializer, client, capsys):
    texts = [
        exchange(
            f"GET {URL}/a?b=%2F", response({"city": "北京"}, headers=[("A", "1"), ("A", "2")])
        ),
        exchange(request(f"POST {URL}/form", b"a=1&b=2", FORM), response(b"no: ", 422)),
        exchange(request(f"PUT {URL}/late", {"a": 1}), response(status=204), ending="late"),
        exchange(f"HEAD {URL}/big", response(headers={"Content-Length": "900"})),
        exchange(f"GET {URL}/old", response(status=302, headers={"Location": "/a"})),
        exchange(f"GET {URL}/odd", response(b"null", 499)),
        exchange(f"GET {URL}/feed", response(b"data: 1\n\n", headers=EVENTS), ending="silence"),
    ]
    binaries = [
        exchange(request(f"POST {URL}/upload", BINARY), response(BINARY)),
        exchange(f"GET {URL}/text", response("你好".encode("gbk"), headers=GBK)),
    ]
    cassette = offline.record(
        *texts,
        *binaries,
        *(exchange(f"GET {URL}/x", ending=end) for end in ("reset", "silence", "unreachable")),
        *(exchange(f"GET {URL}/x", response(b"{"), ending=end) for end in ("reset", "silence")),
        exchange(request(f"POST {FUNCTIONS}/refund", {"order_id": 7}), {"ok": True}),
    )
    playable = texts if serializer == "json" else texts + binaries
    path = export(cassette)
    assert play(path, client, playable) == len(playable)
    said = " ".join(capsys.readouterr().err.split())
    assert "vcrpy cannot play, stand only under _tooltape: 5" in said
    assert "vcrpy never sees, stand only under _tooltape: 1" in said
    assert ("only from YAML, stand only under _tooltape: 2" in said) == (serializer == "json")
    imported(offline, path.read_bytes(), "back.jsonl")
    assert (offline.folder / "back.jsonl").read_text() == cassette.read_text()


@pytest.mark.parametrize("started_at", ["2020-09-13T12:26:40.000Z", None])
def test_credentials_have_not_expired(offline, export, serializer, started_at):
    then = 1_600_000_000
    token = jwt.forge({"sub": "7", "iat": then + 1, "exp": then + 60}, "the API's signature")
    cookies = [
        ("Set-Cookie", f"sid={'c0' * 12}; Expires={formatdate(then + 60, usegmt=True)}"),
        ("Set-Cookie", f"short={'d1' * 12}; Expires=Sun, 13-Sep-20 13:00:00 GMT"),
        ("Set-Cookie", f"gone=; Expires={formatdate(0, usegmt=True)}"),
    ]
    answer = {"access_token": token, "expires_at": then + 60, "offer": {"expires_at": then + 9}}
    cassette = offline.record(
        exchange(f"POST {URL}/login", response(answer, headers=cookies), started_at=started_at),
        exchange(f"GET {URL}/sessions/{token}", {"ok": True}),
    )
    path = export(cassette)
    with vcr.use_cassette(path, record_mode="none", serializer=serializer):
        login = requests.post(f"{URL}/login")
        given = login.json()
        assert requests.get(f"{URL}/sessions/{given['access_token']}").json()["ok"]
    claims = jwt.claims_of(given["access_token"])
    assert claims["iat"] < time.time() < min(claims["exp"], given["expires_at"])
    assert given["offer"] == answer["offer"]
    assert set(login.cookies.keys()) == {"sid", "short"}
    imported(offline, path.read_bytes(), "back.jsonl")
    assert (offline.folder / "back.jsonl").read_text() == cassette.read_text()
