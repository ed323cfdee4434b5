import base64
import ipaddress
import json
import re
from datetime import date

import pytest
from stdnum import iban
from stdnum.cn import ric

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.environment import dummies
from tooltape.sanitize.kinds import jwt

CHINESE = "[\u4e00-\u9fff]"


@pytest.fixture
def stored(offline):
    def store(body, line="GET /a", **options):
        (offline.folder / "tape.jsonl").unlink(missing_ok=True)
        answer = (
            Cassette(offline.record(exchange(line, response(body, **options))))
            .exchanges()[0]
            .response
        )
        return answer.body if isinstance(body, bytes) else answer.json()

    return store


def test_first_last_and_full_name_agree(stored):
    got = stored(
        {
            "note": "Dear Dana, or DANA ROE, or dana roe; May I help?",
            "full_name": "Dr. Dana Roe",
            "first_name": "Dana",
            "middle_name": "May",
            "last_name": "Roe",
            "product_name": "Roe Deer Mug",
            "user_id": "dana_roe_3668",
        }
    )
    first, both = got["first_name"], f"{got['first_name']} {got['last_name']}"
    assert re.fullmatch("[A-Z][a-z]+ [A-Z][a-z]+", both)
    assert both != "Dana Roe"
    assert got["full_name"] == f"Dr. {both}"
    assert got["note"] == f"Dear {first}, or {both.upper()}, or {both.lower()}; May I help?"
    assert (got["product_name"], got["user_id"]) == ("Roe Deer Mug", "dana_roe_3668")


def test_chinese_data_stays_chinese(stored):
    person = {
        "姓": "王",
        "名": "小明",
        "姓名": "王小明",
        "手机号": 13812345678,
        "身份证号": "11010519491231002X",
        "地址": "北京市朝阳区建国路88号现代城1201室",
    }
    got = stored({"备注": "王小明住在建国路88号，电话13812345678。", **person})
    assert all(got[field] != value for field, value in person.items())
    assert re.fullmatch(f"{CHINESE}{{3}}", got["姓名"])
    assert got["姓名"] == got["姓"] + got["名"]
    assert re.fullmatch(r"1[3-9]\d{9}", str(got["手机号"] + 0))
    assert ric.is_valid(got["身份证号"])
    street = re.fullmatch(rf"北京市朝阳区({CHINESE}+\d+号){CHINESE}+\d+室", got["地址"])[1]
    assert got["备注"] == f"{got['姓名']}住在{street}，电话{got['手机号']}。"


def test_other_stand_ins_keep_their_format(stored):
    real = {
        "iban": "DE89 3704 0044 0532 0130 00",
        "dob": "1990-04-05T00:00:00Z",
        "ip": "203.0.113.9",
        "ssn": "219-09-9999",
        "address2": "Suite 217",
    }
    got = stored(real)
    assert all(got[field] != value for field, value in real.items())
    assert iban.is_valid(got["iban"])
    assert date.fromisoformat(got["dob"].removesuffix("T00:00:00Z")) > date(1990, 4, 5)
    assert ipaddress.ip_address(got["ip"]) in ipaddress.ip_network("198.18.0.0/15")
    assert re.fullmatch(r"\d{3}-\d\d-\d{4} Suite \d{3}", f"{got['ssn']} {got['address2']}")


@pytest.mark.parametrize(
    ("line", "body"),
    [
        ("GET /customers/7", {"name": "Dana Roe"}),
        ("GET /a", {"name": "Dana Roe", "email": None}),
        ("GET /a", {"passengers": {"data": [{"name": "Dana Roe"}]}}),
        ("GET /a", {"customer": "Dana Roe"}),
        ("GET /a", {"log": "first name: Dana, age: 3"}),
        ("GET /a", {"log": "{'first_name': 'Dana'}"}),
        ("GET /a", b'{"first_name": "Dana", "cut off'),
        ("GET /a", {"file": "id;first_name\n1;Dana\n"}),
        ("GET /a", {"dsn": "Server=db;Password=Dana;"}),
        ("GET /a", {"dsn": "postgres://app:Dana@db/shop"}),
        ("GET /a", {"key": "-----BEGIN RSA PRIVATE " + "KEY-----\nMIIDana\n"}),
        ("GET /a", {"hook": "https://hooks.test/services/T01/B01/Dana" + "0" * 20}),
    ],
)
def test_context_gives_these_away(stored, line, body):
    assert "Dana" not in str(stored(body, line))


def test_the_rest_is_left_alone(stored):
    body = {
        "items": [{"name": "Blue Ceramic Mug", "sku": "4111111111111111", "price": 19.9}],
        "order_id": "13812345678",
        "order_number": "415-867-5309",
        "created": 1735689600000,
        "created_at": "2024-05-20T06:00:00+08:00",
        "delivery_date": "1990-04-05",
        "uuid": "123e4567-e89b-12d3-a456-426614174000",
        "usage": {"prompt_tokens": 12, "max_tokens": 5, "token_type": "bearer"},
        "next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA",
        "swap": {"token": "USDC"},
        "version": "1.2.3.4",
        "agent": "Mozilla/5.0 Chrome/120.0.0.0",
        "image": "https://cdn.test/logo@2x.png?w=100&h=2",
        "repository": {"full_name": "acme/shop", "clone": "ssh://git@git.test/acme/shop"},
        "message": "auth: failed. Total: 1,299.00 for 2 Large Mugs at 12:30:45. a < b && c > d",
        "商品名称": "青花瓷茶杯",
        "tools": [
            {
                "name": "update_user",
                "description": "Sets the password: required. Basic information only.",
                "parameters": {
                    "properties": {
                        "password": {"type": "string"},
                        "first_name": {"type": "string"},
                    },
                    "required": ["password", "first_name"],
                },
            }
        ],
    }
    assert stored(body) == body


def test_an_issued_jwt_still_parses_without_its_personal_claims(stored):
    claims = {"sub": "u_1", "email": "dana@mail.test", "exp": 1000}
    parts = ({"alg": "RS256"}, claims, {"signed": "really"})
    token = ".".join(
        base64.urlsafe_b64encode(json.dumps(p).encode()).decode().strip("=") for p in parts
    )
    got = stored({"id_token": token, "text": f"use {token}", "email": claims["email"]})
    assert jwt.claims_of(got["id_token"]) == {
        "sub": "u_1",
        "email": got["email"],
        "exp": 1000,
    }
    assert got["text"] == f"use {got['id_token']}"
    assert jwt.claims_of(dummies({"SERVICE_KEY": token})["SERVICE_KEY"]) == {"exp": 4102444800}


def test_two_values_never_share_a_stand_in(stored):
    people = [{"dob": f"1990-01-{day:02}", "address2": f"Apt {day % 10}"} for day in range(1, 29)]
    got = stored(people)
    assert len({person["dob"] for person in got}) == 28
    assert len({person["address2"] for person in got}) == 10


def test_settings_take_names_paths_and_patterns(offline, stored):
    offline.settings["sanitize"] = {
        "keep": ["support_email", "$.shop.phone"],
        "secret": ["pin"],
        "personal": {"$.crew[*]": "name", "memberId": "other"},
        "patterns": [r"EMP-\d+", {"regex": r"code (?P<value>\d+)", "kind": "secret"}],
    }
    kept = {"support_email": "help@shop.test", "shop": {"phone": "4158675309"}}
    body = {
        "pin": 4821,
        "crew": ["Dana Roe"],
        "member_id": "mia_li_3668",
        "text": "EMP-1042 code 5531",
    }
    got = stored(kept | body)
    assert {field: got[field] for field in kept} == kept
    assert not re.search("4821|Dana|mia_li|EMP-1042|5531", str(got))
    assert re.fullmatch(r"[A-Z]{3}-\d{4} code \d{4}", got["text"])


def test_binary_can_be_dropped(offline, stored):
    assert stored(b"\xff\xd8\x00") == b"\xff\xd8\x00"
    offline.settings["sanitize"] = {"binary": "drop"}
    assert stored(b"\xff\xd8\x00") == b""


def test_an_original_in_free_text_matches_in_replay_and_comes_back(offline):
    person = {"first_name": "Dana", "last_name": "Roe", "姓名": "王小明"}
    sent = request("POST /search", {"q": "dana roe 和王小明的订单"})
    offline.record(exchange(sent, {}), exchange("GET /a", person))
    run = offline.replay()
    step = run.call(sent)
    assert step.source == "recorded"
    assert not re.search("dana|小明", repr(step))
    assert run.call("GET /a").result != person
    assert {field: run.answer.json()[field] for field in person} == person
