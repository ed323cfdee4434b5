"""Cassettes that differ, under one key, in what a value became."""

import pytest

from tests.support.offline import exchange, request
from tooltape.sanitize import redactor
from tooltape.sanitize.kinds import PERSONAL

PHONE = {"phone": "+1 415 555 2671"}
NOTE = {"note": "Hi, my name is Gwendolyn Abernathy"}
ORDERS = [("old.jsonl", "new.jsonl"), ("new.jsonl", "old.jsonl")]


@pytest.fixture
def pool(offline, monkeypatch):
    def record(name, cvv):
        bodies = [PHONE, NOTE, {"note": f"the cvv {cvv}"}]
        exchanges = (exchange(request(f"POST /{name}", body), body) for body in bodies)
        offline.record(*exchanges, name=f"{name}.jsonl")

    with monkeypatch.context() as older:
        older.setattr(redactor, "find_names", lambda *_: ())
        older.setattr(redactor, "find_told_secrets", lambda *_: ())
        older.setattr(type(PERSONAL["phone"]), "invent_with_key", lambda *_: "+1 415 555 0177")
        record("old", 741)
    record("new", 852)
    return offline


@pytest.mark.parametrize("names", ORDERS)
@pytest.mark.parametrize("body", [PHONE, NOTE])
def test_an_original_finds_its_recording_in_either(pool, names, body):
    run, traced = pool.replay(*names), []
    for path in ("/old", "/new"):
        traced.append(run.call(f"POST {path}", body).arguments)
        assert run.answer.json() == body
    assert traced[0] == traced[1] != body


@pytest.mark.parametrize("names", ORDERS)
def test_a_stand_in_that_gave_way_still_finds_its_recording(pool, names):
    run, body = pool.replay(*names), {"phone": "+1 415 555 0177"}
    assert run.call("POST /old", body).source == "recorded"
    assert run.answer.json() == body
    assert run.call("POST /old", {"phone": "+1 415 555 2672"}).source == "miss"


def test_a_secret_that_one_cassette_holds_stays_though_another_redacts_its_label(pool):
    run = pool.replay()
    assert run.call("POST /old", {"note": "the cvv 741"}).source != "miss"
    assert run.call("POST /new", {"note": "the cvv 852"}).source != "miss"


def test_a_known_coordinate_goes_from_an_earlier_request_too(offline):
    earlier = request("POST /route", {"via": 48.85837})
    place = {"lat": 48.85837, "lng": 2.294481}
    path = offline.record(exchange(earlier, {"km": 3}), exchange("GET /home", place))
    assert "48.85837" not in path.read_text()
    assert offline.replay().call(earlier).source == "recorded"
