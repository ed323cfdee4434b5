"""The less a field says of its value, the more the value must look like a name."""

import json

import pytest

from benchmarks.privacy.__main__ import stored
from benchmarks.privacy.labels import Sample
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.scan.inspector import Inspector
from tooltape.sanitize.settings import SanitizeSettings


def recorded(record, noun, file):
    return stored(Sample("", False, f"/v1/{noun}", record, []), SanitizeSettings(), file)


@pytest.mark.parametrize(
    ("noun", "record", "name"),
    [
        ("chats", {"agent_name": "Tom Ward"}, "Ward"),
        ("chats", {"agent_name": "Oyelaran Tunde"}, "Tunde"),
        ("chats", {"agent_name": "Pooja"}, "Pooja"),
        ("orders", {"depositorName": "김민수"}, "민수"),
        ("orders", {"bookerName": "Ieva Kalnina"}, "Kalnina"),
        ("orders", {"return_name": "Tom Ward"}, "Ward"),
        ("orders", {"opened_by": {"display_value": "Rustam Yusupov"}}, "Yusupov"),
        ("orders", {"EmployeeRef": {"name": "Oyelaran Tunde"}}, "Tunde"),
        ("orders", {"account_name": "ADEBAYO OLUWASEUN", "bank_code": "044"}, "ADEBAYO"),
        ("orders", {"author": "Will Young"}, "Young"),
        ("orders", {"customer_name": "Tom & Ann"}, "Ann"),
        ("files", {"full_name": "Oyelaran Tunde", "type": "file"}, "Tunde"),
        ("files", {"full_name": "Will Young"}, "Young"),
        ("teams", {"name": "ana reyes", "email": "a@mail.test"}, "reyes"),
        ("customers", {"name": "Oyelaran Tunde", "merchant_id": "m1"}, "Tunde"),
    ],
)
def test_a_name_goes_and_the_cassette_scans_clean(noun, record, name, tmp_path):
    file, findings = tmp_path / "a.jsonl", []
    assert name not in json.dumps(recorded(record, noun, file), ensure_ascii=False)
    cassette = Cassette(file)
    accepted = Pairs(cassette.header.stand_ins)
    inspector = Inspector(SanitizeSettings(), accepted, lambda *found: findings.append(found))
    inspector.message(cassette.exchanges()[0].response)
    assert findings == []


@pytest.mark.parametrize(
    "record",
    [
        {"agent_name": "Billing Assistant", "host_name": "Localhost", "username": "mia_li_3668"},
        {"room_name": "King Suite", "city_name": "George Town", "cluster_name": "Kappa Sigma"},
        {"sender_name": "Weekly Summary", "to_name": "New York", "nomeFantasia": "Casa Bela"},
        {"name": "Firefox", "version": "109"},
    ],
)
def test_the_names_of_things_stay(record, tmp_path):
    assert recorded(record, "creator", tmp_path / "a.jsonl") == list(record.values())
