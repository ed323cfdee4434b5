import asyncio
import gzip
import json
import time
from email.utils import formatdate

import aiohttp
import httpx
import pytest
import requests
import urllib3
import vcr
from vcr.errors import CannotOverwriteExistingCassetteException

import tooltape
from tests.support.offline import exchange, response
from tooltape.cassette.reader import Cassette
from tooltape.cassette.writer import CassetteWriter
from tooltape.report.export import export_file
from tooltape.sanitize.kinds import jwt

KEY, OTHER_KEY = ("sk_" + "live_" + letters * 8 for letters in ("a1B", "c2D"))
# Put together at run time, so that only a request can reveal them.
EMAIL, OTHER_EMAIL = ("@".join([name, "corp.io"]) for name in ("marta.v", "olaf.k"))
BINARY = b"\xff\xd8=\0&\x80"
MATCH_ON = ["method", "uri", "query", "body"]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    return tmp_path / "cassettes" / "test.yaml"


@pytest.fixture
def tape(path):
    def use(mode="once", by_place=False, **options):
        recorder = vcr.VCR()
        recorder.register_persister(tooltape.VcrPersister(match_by_place=by_place))
        return recorder.use_cassette(path, record_mode=mode, **options)

    return use


@pytest.fixture
def url(plain_api):
    def echo(call):
        body = gzip.compress(json.dumps({"got": call.seen.json}).encode())
        headers = [("Content-Type", "application/json"), ("Content-Encoding", "gzip")]
        call.reply(body, 201, [*headers, ("Link", "</a>"), ("Link", "</b>")])

    plain_api.routes = {
        "POST /echo": echo,
        "GET /file": lambda call: call.reply(BINARY),
        "GET /old": lambda call: call.reply(b"", 302, {"Location": f"/new?email={EMAIL}"}),
        "GET /feed": lambda call: call.stream([b"data: 1\n\n", b"data: 2\n\n"]),
        "*": lambda call: {"call": len(plain_api.seen)},
    }
    return plain_api.url


def by_requests(method, url, body=None):
    got = requests.request(method, url, json=body)
    return got.status_code, got.headers.get("Link"), got.content


def by_httpx(method, url, body=None):
    got = httpx.request(method, url, json=body, follow_redirects=True, verify=False)
    return got.status_code, got.headers.get("Link"), got.content


def by_urllib3(method, url, body=None):
    got = urllib3.PoolManager().request(method, url, json=body)
    plain = gzip.decompress(got.data) if got.data.startswith(b"\x1f\x8b") else got.data
    return got.status, ", ".join(got.headers.get_all("Link", [])) or None, plain


def by_aiohttp(method, url, body=None):
    async def fetch():
        async with aiohttp.ClientSession() as session:
            got = await session.request(method, url, json=body)
            return got.status, ", ".join(got.headers.getall("Link", [])) or None, await got.read()

    return asyncio.run(fetch())


@pytest.mark.filterwarnings("ignore:.*another key")
@pytest.mark.parametrize("tooltape_key", ["the tests' key", "a colleague's"])
@pytest.mark.parametrize("send", [by_requests, by_httpx, by_urllib3, by_aiohttp])
def test_a_test_sees_the_same_in_replay(
    tape, path, url, plain_api, monkeypatch, send, tooltape_key
):
    def run(key):
        with tape(match_on=MATCH_ON, by_place=tooltape_key == "a colleague's"):
            return [
                send("POST", f"{url}/echo?api_key={key}", {"email": EMAIL}),
                send("POST", f"{url}/echo?api_key={key}", {"email": OTHER_EMAIL}),
                send("GET", f"{url}/users?email={OTHER_EMAIL}"),
                *(send("GET", url + target) for target in ("/file", "/old", "/feed")),
            ]

    recorded, calls = run(KEY), len(plain_api.seen)
    assert recorded[0] == (201, "</a>, </b>", json.dumps({"got": {"email": EMAIL}}).encode())
    assert len(Cassette(path).exchanges()) == calls
    assert not any(value in path.read_text() for value in (KEY, "corp.io"))
    monkeypatch.setenv("TOOLTAPE_KEY", tooltape_key)
    assert run(OTHER_KEY) == recorded
    assert len(plain_api.seen) == calls


def test_tooltape_replays_what_vcrpy_recorded(tape, path, url):
    with tape():
        requests.post(f"{url}/echo?api_key={KEY}", json={"email": EMAIL})
    with tooltape.Replay(path) as replay:
        proxy = urllib3.ProxyManager(replay.env["HTTP_PROXY"])
        got = proxy.request("POST", f"{url}/echo?api_key={KEY}", json={"email": EMAIL})
        assert got.json() == {"got": {"email": EMAIL}}
    assert [step.source for step in replay.trace.steps] == ["recorded"]


def test_another_address_is_a_miss(tape, url, monkeypatch):
    with tape():
        requests.get(f"{url}/users?email={EMAIL}")
        requests.get(f"{url}/orders?email={EMAIL}")
    with tape(), pytest.raises(CannotOverwriteExistingCassetteException):
        requests.get(f"{url}/users?email={OTHER_EMAIL}")
    monkeypatch.setenv("TOOLTAPE_KEY", "a colleague's")
    with tape(by_place=True):
        with pytest.warns(UserWarning, match="matched by their place alone"):
            requests.get(f"{url}/users?email={EMAIL}")
        with pytest.raises(CannotOverwriteExistingCassetteException):
            requests.get(f"{url}/orders?email={OTHER_EMAIL}")


@pytest.mark.parametrize("mode", ["once", "new_episodes"])
def test_another_key_lets_no_wrong_address_pass(tape, url, plain_api, monkeypatch, mode):
    with tape():
        requests.get(f"{url}/plain")
        requests.post(f"{url}/invite?email={EMAIL}")
    monkeypatch.setenv("TOOLTAPE_KEY", "a colleague's")
    with tape(mode):
        assert requests.get(f"{url}/plain").json() == {"call": 1}
        with pytest.raises(tooltape.TooltapeError, match="set TOOLTAPE_KEY") as caught:
            requests.post(f"{url}/invite?email={OTHER_EMAIL}")
    assert "corp.io" not in str(caught.value)
    assert len(plain_api.seen) == 2


def test_each_api_key_gets_its_own_answer(tape, url):
    with tape():
        answers = [requests.get(f"{url}/me?api_key={key}").json() for key in (KEY, OTHER_KEY)]
    with tape():
        again = [requests.get(f"{url}/me?api_key={key}").json() for key in (OTHER_KEY, KEY)]
    assert again == answers[::-1]


@pytest.mark.parametrize("key", [None, "", "x"])
def test_a_test_replays_with_no_api_key(tape, url, key):
    def call(key, amount=5):
        body = {"api_key": key, "amount": amount}
        return requests.post(f"{url}/pay", params={"key": key, "v": 2}, json=body).json()

    with tape(match_on=MATCH_ON):
        call(KEY)
    with tape(match_on=MATCH_ON):
        with pytest.raises(CannotOverwriteExistingCassetteException):
            call(key, amount=6)
        assert call(key) == {"call": 1}


def test_an_echo_shows_the_credential_that_was_sent(tape, path, url, plain_api):
    plain_api.routes["GET /headers"] = lambda call: {"headers": dict(call.seen.headers)}
    plain_api.routes["GET /args"] = lambda call: {"url": call.seen.target}
    for key in (KEY, OTHER_KEY):
        with tape():
            got = requests.get(f"{url}/headers", headers={"Authorization": f"Bearer {KEY}"})
            assert got.json()["headers"]["Authorization"] == f"Bearer {KEY}"
            got = requests.get(f"{url}/args?api_key={key}")
            assert got.json() == {"url": f"/args?api_key={key}"}
    assert KEY not in path.read_text()


def test_raw_json_matches_and_an_escaped_echo_is_restored(tape, url, plain_api):
    answer = {"text": "email=" + EMAIL.replace("@", "%40")}
    plain_api.routes["POST /raw"] = answer
    for _ in range(2):
        with tape(match_on=["uri", "headers", "raw_body"]):
            assert requests.post(f"{url}/raw", f'{{ "email" : "{EMAIL}" }}\n').json() == answer
    assert len(plain_api.seen) == 1


def test_a_value_that_the_test_expects_comes_back(tape, path, url, plain_api):
    plain_api.routes["GET /me"] = {"email": "ingrid.s@corp.io", "first_name": "Ingrid"}
    for _ in range(2):
        with tape():
            got = requests.get(f"{url}/me")
        assert got.json() == {"email": "ingrid.s@corp.io", "first_name": "Ingrid"}
        assert got.headers["Content-Length"] == str(len(got.content))
    assert "ingrid" not in path.read_text().lower()


def test_the_record_modes(tape, path, url):
    def call(target):
        return requests.get(f"{url}{target}?email={EMAIL}&api_key={KEY}").json()["call"]

    with tape("none"), pytest.raises(CannotOverwriteExistingCassetteException):
        call("/a")
    assert not path.exists()
    with tape("once"):
        assert call("/a") == 1
    (first,) = Cassette(path).exchanges()
    with tape("new_episodes"):
        assert (call("/a"), call("/b")) == (1, 2)
    kept, added = Cassette(path).exchanges()
    assert (kept, added.request.query) == (first, first.request.query)
    with tape("all"):
        assert call("/a") == 3
    with tape("none", drop_unused_requests=True):
        assert call("/a") == 3
    assert [each.response.json() for each in Cassette(path).exchanges()] == [{"call": 3}]


def test_a_yaml_cassette_plays_and_is_converted_when_it_grows(tape, path, url):
    with vcr.use_cassette(path):
        requests.get(f"{url}/a?email={EMAIL}")
    before = path.read_bytes()
    with tape():
        assert requests.get(f"{url}/a?email={EMAIL}").json() == {"call": 1}
    assert path.read_bytes() == before
    with tape("new_episodes"):
        requests.get(f"{url}/b")
    assert "corp.io" not in path.read_text()
    with tape("none"):
        assert requests.get(f"{url}/a?email={EMAIL}").json() == {"call": 1}


@pytest.mark.parametrize("is_export", [False, True])
def test_appending_keeps_the_stand_ins(tape, path, url, offline, is_export):
    cassette = offline.record(exchange(f"GET {url}/me", {"email": EMAIL}))
    (before,) = Cassette(cassette).exchanges()
    path.parent.mkdir()
    export_file(cassette, "vcr", path) if is_export else cassette.rename(path)
    with tape("new_episodes"):
        requests.post(f"{url}/echo", json=requests.get(f"{url}/me").json())
    kept, added = Cassette(path).exchanges()
    assert kept.response.json() == added.request.json() == before.response.json()


def test_appending_under_another_key_is_refused(tape, path, url, monkeypatch):
    with tape():
        requests.get(f"{url}/a?email={EMAIL}")
    before = path.read_bytes()
    monkeypatch.setenv("TOOLTAPE_KEY", "a colleague's")
    with pytest.raises(tooltape.TooltapeError, match="TOOLTAPE_KEY"), tape("new_episodes"):
        requests.get(f"{url}/b")
    assert path.read_bytes() == before


def test_not_even_the_partial_file_holds_what_is_revealed_late(tape, url, plain_api, monkeypatch):
    written, write = [], CassetteWriter._write
    monkeypatch.setattr(CassetteWriter, "_write", lambda *a: written.append(a[1]) or write(*a))
    plain_api.routes["GET /me"] = {"full_name": "Ana Reyes"}
    with tape():
        requests.post(f"{url}/search", json={"q": "ask Ana Reyes"})
        requests.get(f"{url}/me")
    assert len(written) == 3
    assert b"Reyes" not in b"".join(written)


def test_old_credentials_are_fresh_and_match_when_sent_back(tape, path, url, offline):
    then = 1_600_000_000
    token = jwt.forge({"sub": "7", "exp": then + 3600}, "the API's signature")
    cookie = f"sid={'c0' * 12}; Expires={formatdate(then + 3600, usegmt=True)}"
    path.parent.mkdir()
    offline.record(
        exchange(
            f"POST {url}/login",
            response({"access_token": token}, headers={"Set-Cookie": cookie}),
            started_at="2020-09-13T12:26:40.000Z",
        ),
        exchange(f"GET {url}/me?access_token={token}", {"ok": True}),
    ).rename(path)
    with tape("none"):
        login = requests.post(f"{url}/login")
        given = login.json()["access_token"]
        assert jwt.claims_of(given)["exp"] > time.time()
        assert "sid" in login.cookies
        assert requests.get(f"{url}/me?access_token={given}").json() == {"ok": True}


def test_metadata_is_kept_and_sanitized(tape, path):
    with tape() as cassette:
        cassette.get_metadata("run", {"seed": 7, "email": EMAIL})
    with tape() as cassette:
        assert cassette.get_metadata("run", None)["seed"] == 7
    assert EMAIL not in path.read_text()
