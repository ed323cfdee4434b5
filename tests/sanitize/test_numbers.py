"""Addresses, phones, id numbers and accounts: what is found, and what its stand-in keeps."""

import re
from importlib import import_module
from pathlib import Path

import phonenumbers
import pytest

from benchmarks.privacy.labels import EITHER, KEEP, read_samples
from tests.support.offline import exchange, response
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.kinds.birth_date import stand_in_date
from tooltape.sanitize.kinds.permutation import permuted
from tooltape.sanitize.stand_ins import StandIns, Traffic

KEY = Key(b"a key for these tests")
SEEN = Path(__file__).parents[2] / "benchmarks/privacy/seen"
SAMPLES = [sample for sample in read_samples(SEEN) if sample.about.startswith("numbers.yaml")]


def stand_in(kind, value):
    return StandIns(KEY, Traffic.PRODUCTION).replace(PERSONAL[kind], value)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.about)
def test_prose_loses_its_numbers_and_keeps_the_rest(offline, sample):
    [leaf] = sample.leaves
    cassette = Cassette(offline.record(exchange("GET /a", response({"text": leaf.value}))))
    text = cassette.exchanges()[0].response.json()["text"]
    labels = [label for label in leaf.labels if label[0] != EITHER]
    assert [value for kind, value in labels if (value in text) != (kind == KEEP)] == []
    assert [piece for piece in leaf.between if piece not in text] == []
    # So the stand-ins are recognised as such, and nothing is replaced twice.
    assert offline.replay().call("GET /a").result == {"text": text}


def test_ten_thousand_phones_neither_stay_nor_merge():
    phones = [f"+1 415-{200 + n % 700}-{n:04}" for n in range(10_000)]
    run = StandIns(KEY, Traffic.PRODUCTION)
    together = [run.replace(PERSONAL["phone"], phone) for phone in phones]
    apart = [PERSONAL["phone"].invent_with_key(phone, KEY) for phone in phones]
    for stand_ins in together, apart:
        assert len(set(stand_ins)) == len(phones)
        assert all(new != old for new, old in zip(stand_ins, phones, strict=True))


def test_the_permutation_moves_every_number():
    moved = [permuted(number, 8, 25, KEY) for number in range(200)]
    assert sorted(moved) == list(range(200))
    assert all(new != old for old, new in enumerate(moved))


@pytest.mark.parametrize(
    ("region", "national", "international"),
    [
        ("GB", "020 7946 0958", "+44 20 7946 0958"),
        ("FR", "06 12 34 56 78", "+33612345678"),
        ("US", "(415) 867-5309", "+1 415 867 5309"),
        ("DK", "20 12 34 56", "+45 20123456"),
    ],
)
def test_a_phone_agrees_in_both_spellings(region, national, international):
    one, other = (stand_in("phone", phone) for phone in (national, international))
    assert one != national
    assert phonenumbers.parse(one, region) == phonenumbers.parse(other)


@pytest.mark.parametrize(
    ("short", "long", "written_out"),
    [
        ("12 Oak St", "12 Oak Street", ("St", "Street")),
        ("Hauptstr. 5", "Hauptstraße 5", ("str.", "straße")),
    ],
)
def test_a_street_agrees_in_both_spellings(short, long, written_out):
    one, other = stand_in("address", short), stand_in("address", long)
    assert not re.search("Oak|Haupt", one)
    assert one.removesuffix("St") + "Street" == other or one.replace(*written_out) == other


@pytest.mark.parametrize(
    ("module", "number"),
    [
        ("cn.ric", "11010519491231002X"),
        ("se.personnummer", "880320-0016"),
        ("pl.pesel", "44051401359"),
        ("pl.pesel", "99123112347"),
        ("za.idnr", "7503305044089"),
        ("kr.rrn", "971013-9019902"),
        ("no.fodselsnummer", "151086 95088"),
        ("it.codicefiscale", "CNTCHR83T41D969D"),
        ("mx.curp", "BOXW310820HNERXN09"),
        ("be.nn", "85.07.30-033.28"),
        ("fi.hetu", "131052-308T"),
        ("br.cpf", "390.533.447-05"),
        ("es.dni", "12345678Z"),
        ("in_.aadhaar", "2341 2341 2346"),
        ("nl.bsn", "111222333"),
        ("de.idnr", "36 574 261 809"),
        ("fr.nir", "2 95 10 99 126 111 93"),
    ],
)
def test_an_id_stays_valid_and_follows_its_birth_date(module, number):
    scheme = import_module(f"stdnum.{module}")
    if module == "pl.pesel":
        number = number[:-1] + scheme.calc_check_digit(number[:-1])
    new = stand_in("national_id", number)
    assert new != number
    assert re.sub(r"\w", "0", new) == re.sub(r"\w", "0", number)
    assert scheme.is_valid(new)
    if born := getattr(scheme, "get_birth_date", None):
        assert born(new) == stand_in_date(born(number), KEY)
