"""The marks that tell callers apart in a cassette."""

import base64
import json

import pytest

from tests.support.offline import exchange, request
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.kinds import jwt

ANA, BEN = ("live-" + name * 6 for name in ("ana1", "ben2"))


def bearer(token):
    return request("GET /me", headers={"Authorization": f"Bearer {token}"})


def signed(key_id, signature):
    value = f"AWS4-HMAC-SHA256 Credential={key_id}/2026010{signature}/eu/s3, Signature={signature}"
    return request("GET /me", headers={"Authorization": value, "X-Signature": f"sig{signature}"})


def self_signed(subject, time):
    return bearer(jwt.forge({"sub": subject, "iat": time, "jti": f"j{time}"}, f"s{time}"))


def basic(login):
    encoded = base64.b64encode(login.encode()).decode()
    return request("GET /me", headers={"Authorization": f"Basic {encoded}"})


WAYS = {
    "bearer": lambda secret, _: bearer(secret),
    "basic": lambda secret, _: basic(f"api:{secret}"),
    "header": lambda secret, _: request("GET /me", headers={"X-Api-Key": secret}),
    "query": lambda secret, n: request(f"GET /me?api_key={secret}&signature=abcdef{n}"),
    "body": lambda secret, _: request("POST /me", {"auth": {"access_token": secret}}),
    "cookie": lambda secret, n: request("GET /me", headers={"Cookie": f"_ga=G{n}; sid={secret}"}),
    "signature": signed,
    "jwt": self_signed,
}


def callers(path):
    return [each.request.caller for each in Cassette(path).exchanges()]


@pytest.mark.parametrize("way", WAYS)
def test_a_mark_follows_the_caller_and_holds_no_credential(offline, way):
    sent = [WAYS[way](secret, n) for n, secret in enumerate([ANA, BEN, ANA])]
    path = offline.record(*(exchange(each, {}) for each in sent))
    ana, ben, again = callers(path)
    assert ana == again != ben
    assert not any(secret in path.read_text() for secret in (ANA, BEN))


def test_a_mark_depends_on_the_key(offline, monkeypatch):
    first = callers(offline.record(exchange(bearer(ANA), {})))
    monkeypatch.setenv("TOOLTAPE_KEY", "another key")
    assert callers(offline.record(exchange(bearer(ANA), {}), name="other.jsonl")) != first


def test_what_could_be_guessed_gets_no_mark(offline):
    path = offline.record(exchange(request("POST /pay", {"cvv": "741", "password": "hunter2"}), {}))
    assert "caller" not in json.loads(path.read_text().splitlines()[1])["request"]


def test_marks_survive_a_second_sanitizing(offline):
    first = offline.record(exchange(bearer(ANA), {}))
    second = offline.record(*Cassette(first).exchanges(), name="copy.jsonl")
    assert callers(second) == callers(first) != [()]


@pytest.mark.parametrize(("header", "form"), [("Authorization", "Bearer {}"), ("Cookie", "sid={}")])
def test_match_headers_counts_a_credential(offline, header, form):
    offline.settings = {"match_headers": [header]}
    offline.record(exchange(request("GET /me", headers={header: form.format(ANA)}), {"id": 1}))
    run = offline.replay()
    own, other = (run.call("GET /me", headers={header: form.format(s)}) for s in (ANA, BEN))
    assert (own.source, other.source) == ("recorded", "miss")
    assert not any(secret in repr([own, other]) for secret in (ANA, BEN))


def test_a_cookie_header_that_is_declared_secret_leaves_no_names(offline):
    offline.settings = {"sanitize": {"secret": ["cookie"]}}
    ana, ben = (
        request("GET /me", headers={"Cookie": f"pool.{name}@mail.test.idToken={token}"})
        for name, token in (("ana", ANA), ("ben", BEN))
    )
    path = offline.record(exchange(ana, {"id": 1}), exchange(ben, {"id": 2}))
    assert "mail.test" not in path.read_text()
    step = offline.replay().call(ben)
    assert (step.source, step.result) == ("recorded", {"id": 2})


def test_match_headers_accepts_a_recording_without_marks(offline):
    offline.settings = {"match_headers": ["Authorization"]}
    path = offline.record(exchange(bearer(ANA), {"id": 1}), name="old.jsonl")
    header, line = map(json.loads, path.read_text().splitlines())
    del line["request"]["caller"]
    path.write_text(f"{json.dumps(header)}\n{json.dumps(line)}\n")
    ana, ben = (
        request("GET /me?full=1", headers={"Authorization": f"Bearer {token}"})
        for token in (ANA, BEN)
    )
    offline.record(exchange(ana, {"id": 2}))
    run = offline.replay()
    sources = [run.call(sent).source for sent in (bearer(ANA), "GET /me", ana, ben)]
    assert sources == ["recorded", "miss", "recorded", "miss"]
