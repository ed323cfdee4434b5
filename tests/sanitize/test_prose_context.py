import re

import pytest

from tests.sanitize.test_names_in_prose import sanitized
from tests.support.offline import exchange, request
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import birth_date
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic


@pytest.mark.parametrize(
    "text",
    [
        "My Laura Bennett card was declined at Oscar Meyer.",
        "I bought it from Laura Bennett, in the Oscar Meyer sale.",
        "Compré en la tienda Laura Domínguez, junto al Estadio Jorge Chávez.",
        "It is for Laura Bennett kettles.",
        "We ship from Dayton, OH.",
        "body { font-family: Georgia, 'Lucida Grande', 'Franklin Gothic' }",
        ':root { --mono: Menlo, "DejaVu Sans Mono", monospace; }',
        "I have the PIN 2024 edition.",
        "A birthday present, to arrive by 12/05/2026.",
        "Loss is at 0.48213, 0.39127 and the vector at 12.48213, 44.39127, 3.11112.",
    ],
)
def test_a_lookalike_stays(text):
    assert sanitized(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Look at Laura Bennett's ticket and loop in Laura Bennett.",
        "Close the Laura Bennett account.",
        "Leave it at Laura Bennett's house.",
        "Llamé a Laura Bennett ayer.",
        "Das Paket ging an Laura Bennett.",
        "It was an email from Laura Bennett.",
        "It is what Laura Bennett wants.",
        "Seen by Laura Bennett, MD.",
        "What's your last name? Bennett",
    ],
)
def test_a_person_in_similar_words_goes(text):
    assert not re.search("Laura|Bennett", sanitized(text))


@pytest.mark.parametrize(
    ("before", "value", "shape"),
    [
        ("born on the ", "3rd of May 1988", r"\d+th of May 1988"),
        ("Nací el ", "7 de marzo de 1984", r"\d+ de (marzo|abril) de 1984"),
        ("geboren am ", "31. Dezember 1979", r"\d+\. Januar 1980"),
        ("Дата рождения: ", "17 января 1978", r"\d+ января 1978"),
        ("D.O.B. ", "14MAR80", r"\d+MAR80"),
        ("my bday is ", "6/14/05", r"6/\d+/05"),
        ("Your date of birth?\nsure, it's ", "March 14th, 1975", r"March \d+\w\w, 1975"),
        ("생년월일: ", "1992년 3월 15일", r"1992년 3월 \d+일"),
        ("I'm stuck here: ", "52.37021, 4.89517", r"52\.3\d+, 4\.8\d+"),
        ("lat ", "-1.28638 lng 36.81722", r"-1\.2\d+ lng 36\.8\d+"),
        ("It is ", "33°51'35.9\"S", r"33°5\d'[1-5]\d\.\d\"S"),
    ],
)
def test_a_date_or_place_changes_once_and_keeps_its_spelling(before, value, shape):
    stand_ins = StandIns(Key(b"prose"), Traffic.PRODUCTION)
    once = Sanitizer(SanitizeSettings(), stand_ins).data(before + value).value
    assert value not in once
    assert re.fullmatch(re.escape(before) + shape, once)
    second = StandIns(Key(b"another key"), Traffic.SANITIZED, stand_ins.learned)
    assert Sanitizer(SanitizeSettings(), second).data(once).value == once


@pytest.mark.parametrize("is_older", [False, True])
def test_a_write_replays_with_originals_and_with_stand_ins(offline, monkeypatch, is_older):
    note = {"dob": "5 mei 1966", "birthday": "6/14/05", "note": "Nací el 7 de marzo de 1984"}
    with monkeypatch.context() as older:
        if is_older:
            older.setattr(birth_date, "_parse", lambda _: None)
        path = offline.record(exchange(request("POST /notes", note), {"id": 7}))
    for body in (note, Cassette(path).exchanges()[0].request.json()):
        run = offline.replay()
        run.call("POST /notes", body)
        assert run.answer.json() == {"id": 7}
