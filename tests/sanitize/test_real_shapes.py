"""Values as well-known APIs lay them out."""

import json
from datetime import date

import pytest

from tests.support.offline import exchange, response
from tooltape.cassette.reader import Cassette


def stored(offline, answer):
    (kept,) = Cassette(offline.record(exchange("GET /a", answer))).exchanges()
    return kept.response


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ({"SSN__c": "123456789"}, "123456789"),
        ({"api_key": {"value": "abcdef123456"}}, "abcdef123456"),
        ({"Key": "DB_PASSWORD", "Value": "s3cr3tvalue"}, "s3cr3tvalue"),
        ({"secrets": {"DB": "p4ssw0rdzz"}}, "p4ssw0rdzz"),
        ({"SecretString": "abc123xyz"}, "abc123xyz"),
        ({"access_tokens": ["abcdef0987654321"]}, "abcdef0987654321"),
        ({"note": "pi_3Mt_" + "secret_YrKJUKribcBjcG8H"}, "YrKJUKribcBjcG8H"),
        ({"sign": "C380BEC2" * 4}, "C380BEC2"),
        ({"next": "https://a.test/cb?code=0AX4XfWh8x7Yq2LmN3pQ&state=1"}, "0AX4XfWh8x7Yq2LmN3pQ"),
        ({"content": "My password is Hunter2!x, thanks"}, "Hunter2!x"),
        ({"file": "db:\n  password: huntertwo\n"}, "huntertwo"),
        ({"phone": {"number": "07700 900124"}}, "900124"),
        ({"phone_numbers": ["07700 900123"]}, "900123"),
        ({"phone": 4155552671.0}, "5552671"),
        ({"caller_id": "+14155552671"}, "5552671"),
        ({"memo": "请打１３８１２３４５６７８"}, "２３４５６７８"),
        ({"memo": "请打8613612345678"}, "2345678"),
        ({"memo": "请打0571-88886666"}, "88886666"),
        ({"收货人": "阿依古丽·买买提"}, "买买提"),
        ({"buyer_nick": "小仙女88"}, "小仙女"),
        ({"name": {"given": ["Pete"], "family": "Chalmers"}}, "Pete"),
        ({"card": {"name": "Jenny Rosen"}}, "Rosen"),
        ({"to": "Peter Quill <pq@corp.io>"}, "Quill"),
        ({"from": {"name": "Alma Torres", "address": "al@corp.io"}}, "Torres"),
        ({"address": {"line2": "412B"}}, "412B"),
        ({"address": "Flat 2, 10 Downing, London"}, "Downing"),
        ({"self": "https://a.test/customers?name=Zelda+Fitz"}, "Zelda"),
        ({"note": "it is 219099999", "ssn": "219-09-9999"}, "219099999"),
        ([{"candidates": [{"text": piece}]} for piece in ("Mail pq@c", "orp.io")], "orp.io"),
        ({"columns": ["id", "first_name"], "rows": [[1, "Ivy"]]}, "Ivy"),
        ({"a": "<![CDATA[" * 2000 + " pq@corp.io </a>"}, "pq@corp.io"),
        ({"a": "http://a/?u=" * 2000 + "pq@corp.io"}, "pq@corp.io"),
    ],
    ids=lambda item: ascii(item)[:30],
)
def test_it_goes(offline, body, value):
    assert value not in json.dumps(stored(offline, body).json(), ensure_ascii=False)


@pytest.mark.parametrize(
    "body",
    [
        {"tracking_number": "4000056655665556", "barcode": "13912345678"},
        {"tid": 13912345679, "订单号": "13912345670", "图片地址": "/a/图.png"},
        {"shipping": "Standard Ground"},
        {"organization": {"name": "Acme Corp", "phone": None}},
        {"ssh_url": "git@github.com:o/r.git", "message": "bump pkg@1.0.0-beta.rc"},
        {"patch": "+ token = get_token()\n+ auth=self.auth\n+ password: str\n"},
        {"usage": {"total_token": 7, "cached_token": 12}, "price": 20.0, "change": -0.0},
        {"number": "20240001234", "first": "Gold Medal"},
    ],
)
def test_it_stays(offline, body):
    assert stored(offline, body).json() == body


def test_undeclared_utf_16_counts_as_binary(offline):
    offline.settings = {"sanitize": {"binary": "drop"}}
    body = '{"password":"abc123456"}'.encode("utf-16")
    assert stored(offline, response(body, headers={"Content-Type": "application/json"})).body == b""


def test_birth_years_stay_years_in_a_long_list(offline):
    people = [{"dob": {"year": year}} for year in range(2005, 1935, -1)]
    years = {person["dob"]["year"] for person in stored(offline, people).json()}
    assert len(years) == len(people)
    assert all(1500 < year < date.today().year for year in years)


def test_a_number_that_the_agent_reformats_goes_and_still_replays(offline):
    path = offline.record(
        exchange("GET /me", {"phone": "+1 415 555 2671"}), exchange("GET /calls/4155552671", [])
    )
    assert "5552671" not in path.read_text()
    shown = Cassette(path).exchanges()[0].response.json()["phone"]
    for number in ("4155552671", shown[2:].replace(" ", "")):
        assert offline.replay().call(f"GET /calls/{number}").source == "recorded"
