import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.privacy.labels import read_samples
from tests.support.offline import exchange, request
from tooltape.cassette.reader import Cassette
from tooltape.sanitize import known_values, redactor
from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic

SEEN = Path(__file__).parents[2] / "benchmarks/privacy/seen"


def sanitized(value):
    stand_ins = StandIns(Key(b"names in prose"), Traffic.PRODUCTION)
    return Sanitizer(SanitizeSettings(), stand_ins).data(value).value


@pytest.mark.parametrize(
    "marked",
    [
        "Hello, my name is [Gwendolyn] [Abernathy] and I was charged twice.",
        "Hi, my name is [Zorawar] [Thind]",
        "hi, my name is [zorawar] [thind]",
        "This is [Zorawar] [Thind], about a refund.",
        "My name is [Zorawar] [Singh] [Table] and I need help",
        "Je m'appelle [Sandrine] [QUERMAZ].",
        "Mr. [Zorawar] [Table] called.",
        "My name is [Ana] [Reyes] Order 1042",
        "Ask Dr [Okonkwo] Office Hours first.",
        "hi this is [priya] [raman], where is my parcel",
        "It broke.\n\nKind regards,\n[Oyelaran] [Whitcombe]\nHead of Purchasing",
        "Dr. [Okonkwo] referred Mrs van der [Merwe].",
        "Call [Ana] [Reyes] about [Natalie]'s order.",
        "Signed by [Harold] J. [Pruitt] in Florence.",
        "Je m'appelle [Sandrine] [Dubois].",
        "Меня зовут [Ольга] [Смирнова].",
        "我叫[林婉清]，收件人[陈建国]。",
        "[山田太郎]と申します。お客様の製品仕様です。",
        "제 이름은 [김민수]입니다.",
        "اسمي [خالد] [المنصور] و أريد استرداد",
        "मेरा नाम [राहुल] [शर्मा] है",
    ],
)
def test_names_go_in_their_script_and_the_rest_stays(marked):
    names = re.findall(r"\[(.*?)\]", marked)
    around = "(.+?)".join(map(re.escape, re.split(r"\[.*?\]", marked)))
    got = re.fullmatch(around, sanitized(re.sub(r"[\[\]]", "", marked))).groups()
    assert len(set(got) - set(names)) == len(names)
    assert [name.isascii() for name in got] == [name.isascii() for name in names]


@pytest.mark.parametrize(
    "value",
    [
        "I bank with Morgan Stanley and Wells Fargo, and hold Johnson & Johnson shares.",
        "Ask Alexa or Claude for the Ralph Lauren store near Victoria Station, San Francisco.",
        "Will you ship to Austin in June? Mark it as urgent. Bill me later.",
        "Grant Access To Shared Folders\n- **Cabin Upgrade:** none",
        "You are Emma, a support agent.",
        "const parser = new Parser(Martin.config); class Ada extends Base {}",
        "Dear Customer Service, this is Urgent. I am German, and i'm waiting.",
        "That name is unavailable, and my name is misspelled. Edit the form.",
        "客户反馈说快递员没来",
        {"product_name": "Emma Original Mattress", "Ana Reyes": 1, "voice": "Amy Neural"},
        {"tools": [{"description": "Finds a person, such as Noah Brown."}]},
    ],
)
def test_look_alikes_stay(value):
    assert sanitized(value) == value


@pytest.mark.parametrize(("name", "note"), [("Billing", "then Billing"), ("高峰", "晚高峰别送")])
def test_a_word_stays_beside_a_user_of_that_name(name, note):
    got = sanitized({"first_name": name, "note": note})
    assert got["first_name"] != name
    assert got["note"] == note


@pytest.mark.parametrize(
    ("note", "stays"),
    [
        ("Mark the ticket as solved.", True),
        ("Done? Please Mark it as urgent", True),
        ("I gave Mark the ticket.", False),
        ("Mark the plumber called.", False),
        ("Mark the order is late.", False),
        ("Mark as requested, here it is.", False),
    ],
)
def test_a_known_name_stays_only_where_it_gives_an_order(note, stays):
    assert ("Mark" in sanitized({"first_name": "Mark", "note": note})["note"]) == stays


@pytest.mark.parametrize(
    ("word", "stays"),
    [("AES-256", True), ("PBKDF2-SHA256", True), ("AES-2567", False), ("abc-123456", False)],
)
def test_an_algorithm_is_no_password(word, stays):
    assert (word in sanitized(f"The password is {word} encrypted.")) == stays


@pytest.mark.parametrize("is_older", [False, True])
@pytest.mark.parametrize("note", ["Mark the ticket as solved", "Hi.\nThe password is AES-256 now"])
def test_a_look_alike_replays_whether_or_not_its_cassette_changed_it(
    offline, monkeypatch, note, is_older
):
    body = {"first_name": "Mark", "note": note}
    with monkeypatch.context() as older:
        if is_older:
            older.setattr(known_values, "as_an_order", lambda *_: None)
            older.setattr(redactor, "is_an_algorithm", lambda _: False)
        path = offline.record(exchange(request("POST /notes", body), {"id": 7}))
    assert (Cassette(path).exchanges()[0].request.json()["note"] == note) != is_older
    run = offline.replay()
    run.call("POST /notes", body)
    assert run.answer.json() == {"id": 7}


def test_a_second_pass_finds_nothing_new():
    texts = [s.body for s in read_samples(SEEN) if s.about.startswith(("names.", "more_prose."))]
    assert len(texts) > 40
    for body in [*texts, {"first_name": "Morgan", "note": "Dear Morgan Stanley, call me."}]:
        first = StandIns(Key(b"one key"), Traffic.PRODUCTION)
        once = Sanitizer(SanitizeSettings(), first).data(body).value
        second = StandIns(Key(b"another key"), Traffic.SANITIZED, first.learned)
        assert Sanitizer(SanitizeSettings(), second).data(once).value == once


NOTE = {"note": "Hi, my name is Ana Reyes.\n我叫林婉清。 Thanks, Zorawar"}


def test_a_write_replays_with_originals_and_with_stand_ins(offline):
    path = offline.record(exchange(request("POST /notes", NOTE), {"id": 7}))
    assert not re.search("Reyes|林婉清|Zorawar", path.read_text())
    for body in (NOTE, Cassette(path).exchanges()[0].request.json()):
        run = offline.replay()
        run.call("POST /notes", body)
        assert run.answer.json() == {"id": 7}


def test_a_cassette_that_holds_a_name_in_prose_still_replays(offline, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(redactor, "find_names", lambda *_: ())
        path = offline.record(exchange(request("POST /notes", NOTE), {"id": 7}))
    assert "Reyes" in path.read_text()
    run = offline.replay()
    run.call("POST /notes", NOTE)
    assert run.answer.json() == {"id": 7}


def test_the_lists_are_read_only_for_a_candidate_and_faker_is_not_imported():
    script = """
import sys
from tooltape.sanitize.kinds import name_lists
from tooltape.sanitize.kinds.name_prose import find_names
from tooltape.sanitize.place import NOWHERE
assert not list(find_names(NOWHERE, "The order was shipped on Tuesday"))
assert not name_lists._names.cache_info().currsize
assert list(find_names(NOWHERE, "It went to Ana Reyes"))
assert "faker" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "query", ["Ana+Reyes", "Ana%20Reyes", "Jos%C3%A9%20Garc%C3%ADa", "Anne-Marie%20Dubois"]
)
def test_an_older_cassette_with_a_name_in_its_query_still_replays(offline, monkeypatch, query):
    with monkeypatch.context() as older:
        older.setattr(redactor, "find_names", lambda *_: ())
        offline.record(exchange(f"GET /search?q={query}", {"id": 7}))
    run = offline.replay()
    run.call(f"GET /search?q={query}")
    assert run.answer.json() == {"id": 7}


def test_a_real_name_that_is_spliced_like_a_stand_in_goes():
    assert "Sandrine" not in sanitized("Thanks, Sandrine")
