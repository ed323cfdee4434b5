"""Values that their surroundings give away, or show to be harmless."""

import json
import pickle
from pathlib import Path

import pytest

from benchmarks.privacy.__main__ import outcomes, stored
from benchmarks.privacy.labels import KEEP, UNLABELLED, read_samples
from tests.support.offline import Replay, exchange, request
from tooltape.cassette.format import encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.project import Project, ProjectSettings
from tooltape.replay.options import RunOptions
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.scan.inspector import Inspector
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import RecordSession
from tooltape.session.replay import ReplaySession

SEEN = Path(__file__).parents[2] / "benchmarks/privacy/seen"
SAMPLES = [each for each in read_samples(SEEN) if each.about.startswith("fields.yaml")]
KEY = "q7Zr" * 4


def sanitized(value, settings=None):
    stand_ins = StandIns(Key(b"test"), Traffic.PRODUCTION)
    return Sanitizer(settings or SanitizeSettings(), stand_ins).data(value).value


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.about)
def test_a_sample_loses_its_personal_values_alone_and_scans_clean(sample, tmp_path):
    values = stored(sample, SanitizeSettings(), tmp_path / "a.jsonl")
    results = outcomes(sample, values)
    assert [v for kind, v, changed in results if changed == (kind in (KEEP, UNLABELLED))] == []
    cassette, findings = Cassette(tmp_path / "a.jsonl"), []
    accepted = Pairs(cassette.header.stand_ins)
    inspector = Inspector(SanitizeSettings(), accepted, lambda *found: findings.append(found))
    inspector.message(cassette.exchanges()[0].response)
    assert findings == []


@pytest.mark.parametrize(
    "text",
    [
        "password reset failed at the PIN pad 3 times",
        "Your password is expired. The password is too short; a password is 8-20 characters.",
        "The zip code is 94107, please verify it. Login failed with error code 40102.",
        "pin 13 is the LED, and the token is valid",
        "Password changed 2024-05-01, password: required",
        "if(password==null){return}let token=e.token,secret=t;",
        "interface User { firstName: String; password: string }",
    ],
)
def test_this_text_stays(text):
    assert sanitized(text) == text


@pytest.mark.parametrize(
    "record",
    [
        {"shipped_to": "New York", "paid_by": "Credit Card", "to": {"name": "In Progress"}},
        {"name": "Spring Sale", "from_email": "news@shop.test"},
        {"account": {"name": "Morgan Stanley", "phone": None}},
        {"center": [0.1234, 0.4567], "number": "12", "city": "Lyon"},
    ],
)
def test_these_things_stay(record):
    got = sanitized(record)
    assert all(got[name] == value for name, value in record.items() if name != "from_email")


@pytest.mark.parametrize(
    ("given", "value"),
    [
        ({"id": 7, "name": "Priya Kowalski"}, "Kowalski"),
        ({"team": [{"name": "Zorawar Thind", "email": None}]}, "Thind"),
        ("the password is 'blue horse' now", "horse"),
        ("パスワードはabc12345です", "abc12345"),
    ],
    ids=["listed name", "member", "quoted", "Japanese"],
)
def test_these_go(given, value):
    assert value not in str(sanitized(given))


def test_a_literal_in_source_code_still_goes():
    assert KEY not in sanitized(f'const password = "{KEY}"; connect({{token: {KEY}}});')


def test_a_field_that_was_harmless_elsewhere_is_judged_again():
    got = sanitized([{"shared": KEY[:8], "code": 741}, {"card": {"code": 741}}])
    assert got[0]["code"] == 741
    assert got[1]["card"]["code"] == "REDACTED"
    assert KEY not in str(sanitized([{"shared": KEY}, {"credentials": {"shared": KEY}}]))


def test_coordinates_keep_their_area_and_type():
    got = sanitized({"lat": 48.858372, "note": "near 48.858372", "rate": 1.084512})
    assert got["lat"] != 48.858372
    assert 48.8 < got["lat"] < 48.9
    assert (got["note"], got["rate"]) == (f"near {got['lat']}", 1.084512)


NEWLY_FOUND = [
    request("POST /pay", {"card": {"cardCode": "741"}, "transactionKey": KEY}),
    request("POST /chat", {"text": "it is cvv 741, PIN: 4821, 验证码883920"}),
    request(f"GET /attachments/token/{KEY}/"),
    request("POST /near", {"lat": 48.858372, "lng": -2.294481}),
    request("POST /leads", {"Vorname": "Jörg", "address": {"hausnummer": "17"}}),
]


@pytest.mark.parametrize("sent", NEWLY_FOUND, ids=lambda sent: sent.path[:6])
def test_a_request_replays_from_new_and_from_older_cassettes(offline, sent):
    path = offline.record(exchange(sent, {"price": 741}))
    recorded = Cassette(path).exchanges()[0].request
    assert (recorded.target, recorded.body) != (sent.target, sent.body)
    assert offline.replay().call(sent).source == "recorded"
    assert offline.replay().call(recorded).source == "recorded"
    path = offline.record(exchange("GET /a", {}), name="older.jsonl")
    path.write_bytes(path.read_bytes() + encode_exchange(exchange(sent, {}, order=1)))
    assert offline.replay("older.jsonl").call(sent).source == "recorded"


def test_what_an_older_cassette_redacted_still_matches(offline):
    offline.settings = {"sanitize": {"secret": ["file_token"], "personal": {"user_name": "name"}}}
    sent = request("POST /files", {"file_token": KEY, "user_name": "Admin"})
    offline.record(exchange(sent, {}))
    offline.settings = {}
    assert offline.replay().call(sent).source == "recorded"


@pytest.fixture
def declared(offline):
    contact = {
        "kind": {},
        "reach": {"format": "phone"},
        "unlock": {"$ref": "#/components/schemas/Word"},
        "diagnosis": {"x-pii": True},
        "who": {"x-pii": "name"},
    }
    schemas = [{"properties": contact}, {"properties": {"unit": {}, "reach": {}}}]
    operation = {
        "parameters": [{"in": "path", "name": "line", "schema": {"format": "e164"}}],
        "responses": {"200": {"content": {"application/json": {"schema": {"anyOf": schemas}}}}},
    }
    spec = {
        "openapi": "3.0.0",
        "paths": {"/lines/{line}": {"get": operation}},
        "components": {
            "schemas": {"Word": {"format": "password"}},
            "securitySchemes": {
                "a": {"type": "apiKey", "in": "header", "name": "X-Shop"},
                "b": {"type": "apiKey", "in": "query", "name": "k"},
            },
        },
    }
    (offline.folder / "spec.json").write_text(json.dumps(spec))
    return ProjectSettings(openapi=["spec.json"]).rooted_at(offline.folder).sanitize


def test_a_specs_marks_hold_for_the_records_of_their_schema(declared):
    metric = {"unit": "people", "reach": "5550123"}
    contact = {"reach": "5550199", "unlock": "sesame", "diagnosis": "asthma", "who": "Zuleika"}
    got = sanitized([metric, contact], pickle.loads(pickle.dumps(declared)))
    assert got[0] == metric
    assert all(got[1][name] != value for name, value in contact.items())


def test_a_specs_keys_and_path_parameters_go(declared):
    sent = request("GET /lines/5550199?k=sesame&page=2", headers={"x-shop": "open"})
    sanitizer = Sanitizer(declared, StandIns(Key(b"test"), Traffic.PRODUCTION))
    clean = sanitizer.request(sent).value
    assert "5550199" not in clean.path
    assert (clean.query, clean.header("x-shop")) == ("k=REDACTED&page=2", "REDACTED")


@pytest.mark.parametrize("is_older", [False, True])
def test_record_and_replay_agree_under_a_spec(offline, declared, is_older):
    settings = ProjectSettings(openapi=["spec.json"])
    project = Project(offline.folder, settings.rooted_at(offline.folder))
    sent = request("GET /lines/5550199?k=sesame", {"reach": "5550188", "unlock": "open up"})
    path = offline.folder / "tape.jsonl"
    recording = RecordSession(path, load_key(), settings.sanitize if is_older else declared)
    recording.add(exchange(sent, {}))
    recording.finish()
    assert ("5550199" in path.read_text()) == ("open up" in path.read_text()) == is_older
    replay = Replay(ReplaySession(project.cassette_set([path]), RunOptions()))
    assert replay.call(sent).source == "recorded"
