import base64
import hashlib
import json
import zlib
from datetime import date, timedelta

import pytest
from stdnum import luhn

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.derived.renewals import Renewals
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.kinds.birth_date import stand_in_date
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic

EMAIL, PHONE = "Ana.Reyes@mail.test", "+1 415-867-0142"
ANA = {"full_name": "Ana Reyes", "email": EMAIL, "phone": PHONE, "mobile": "13812345678"}
NOTE = f"Please write to {EMAIL} about the parcel.".encode()
TEXT = {"Content-Type": "text/plain"}


def md5(content):
    return hashlib.md5(content.encode() if isinstance(content, str) else content).hexdigest()


def b64(raw):
    return base64.b64encode(raw).decode()


def answers(path):
    return [each.response for _, each, _ in Cassette(path).entries()]


def both(offline, other, first):
    """Ana and another answer, as the cassette has them."""
    exchanges = [exchange("GET /other", other), exchange("GET /ana", ANA)]
    step = 1 if first else -1
    return [answer.json() for answer in answers(offline.record(*exchanges[::step]))][::step]


def test_birth_dates_never_merge_never_go_back_and_stay_near():
    days = [date(2004, 1, 1) + timedelta(n) for n in range(1500)]
    moved = [stand_in_date(day, Key(b"k")) for day in days]
    assert len(set(moved)) == len(days)
    assert all(0 < (new - old).days < 28 for old, new in zip(days, moved, strict=True))


def test_spellings_of_a_birth_date_agree_and_a_card_keeps_what_receipts_show(offline):
    card = "4539" + "148803436467"
    real = {"dob": "2009-03-21", "birthday": "March 21, 2009", "birth_date": "21.03.2009"}
    [got] = answers(offline.record(exchange("GET /a", real | {"card_number": card})))
    day = stand_in_date(date(2009, 3, 21), load_key())
    *dates, number = got.json().values()
    assert dates == [day.isoformat(), f"{day:%B %d, %Y}", f"{day:%d.%m.%Y}"]
    assert number != card
    assert (number[:6], number[-4:], luhn.is_valid(number)) == (card[:6], card[-4:], True)


@pytest.mark.parametrize("first", [True, False])
def test_masks_follow(offline, first):
    masks = ["138****5678", "Code sent to +1 ***-***-0142.", "a***s@mail.test", "**** 0142"]
    got, ana = both(offline, masks, first)
    local, domain = ana["email"].split("@")
    assert got == [
        f"138****{ana['mobile'][-4:]}",
        f"Code sent to +1 ***-***-{ana['phone'][-4:]}.",
        f"{local[0]}***{local[-1]}@{domain}",
        "**** 0142",
    ]


@pytest.mark.parametrize("first", [True, False])
def test_file_names_and_slugs_follow_but_ids_stay(offline, first):
    files = ["ana_reyes_passport.jpg", "see AnaReyes.pdf", "https://x.test/f/anareyes.png"]
    ids = {"user_id": "ana_reyes_3668", "link": "/users/ana_reyes_3668.json"}
    got, ana = both(offline, {"files": files, "slug": "ana_reyes", **ids}, first)
    given, family = ana["full_name"].split()
    slug = f"{given}_{family}".lower()
    files = [f"{slug}_passport.jpg", f"see {given}{family}.pdf"]
    files.append(f"https://x.test/f/{slug.replace('_', '')}.png")
    assert got == {"files": files, "slug": slug, **ids}


@pytest.mark.parametrize("first", [True, False])
def test_digests_of_contacts_follow(offline, first):
    def hashed(email, phone):
        number = "+" + "".join(filter(str.isdigit, phone))
        return {
            "avatar": f"https://avatars.test/{md5(email.lower())}.jpg?s=80",
            "ph": hashlib.sha256(number.encode()).hexdigest().upper(),
            "commit": md5("nobody's"),
        }

    got, ana = both(offline, hashed(EMAIL, PHONE), first)
    assert got == hashed(ana["email"], ana["phone"])


def test_an_agent_may_compute_a_digest_from_original_or_stand_in(offline):
    real = md5(EMAIL.lower())
    path = offline.record(exchange(f"GET /members/{real}", {"id": real, "email": EMAIL}))
    assert real not in path.read_text()
    stored = answers(path)[0].json()
    for digest in (real, md5(stored["email"])):
        run = offline.replay()
        assert run.call(f"GET /members/{digest}").source == "recorded"
        assert run.answer.json()["id"] == digest


def test_a_file_agrees_with_its_listing_its_head_and_a_later_condition(offline):
    def about(content):
        blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        head = {
            "ETag": f'"{md5(content)}"',
            "x-amz-checksum-crc32": b64(zlib.crc32(content).to_bytes(4)),
            "Digest": "sha-256=" + b64(hashlib.sha256(content).digest()),
            "x-goog-hash": "md5=" + b64(hashlib.md5(content).digest()),
            "Content-Length": str(len(content)),
        }
        listing = (
            f"<L><C><ETag>&quot;{md5(content)}&quot;</ETag><Size>{len(content)}</Size></C></L>"
        )
        return [
            exchange("HEAD /f", response(headers=head)),
            exchange("GET /list", response(listing.encode())),
            exchange("GET /f", response(content, headers=TEXT | {"ETag": head["ETag"]})),
            exchange("GET /git", {"size": len(content), "sha": blob, "content": b64(content)}),
            exchange(request("DELETE /f", headers={"If-Match": head["ETag"]}), {}),
        ]

    path = offline.record(*about(NOTE))
    head, listing, file, git, _ = answers(path)
    assert len(file.body) != len(NOTE)
    assert md5(NOTE) not in path.read_text()
    expected = [each.response for each in about(file.body)]
    assert dict(head.headers) == dict(expected[0].headers)
    assert listing.body.replace(b"&quot;", b'"') == expected[1].body.replace(b"&quot;", b'"')
    assert (file, git.json()) == (expected[2], expected[3].json())


@pytest.mark.parametrize("body", ["for Ana Reyes", f"for Ana Reyes, {EMAIL}", "password=hunter22"])
def test_digests_hold_after_the_final_pass_and_after_restoring(offline, body):
    send = request("POST /send", {"MessageBody": body})
    received = {"MD5OfBody": md5(body), "Body": body}
    path = offline.record(
        exchange(send, {"MD5OfMessageBody": md5(body)}),
        exchange("GET /receive", received),
        exchange("GET /ana", ANA),
    )
    assert md5(body) not in path.read_text()
    sent, stored, _ = (answer.json() for answer in answers(path))
    assert stored["MD5OfBody"] == md5(stored["Body"]) == sent["MD5OfMessageBody"]
    run = offline.replay()
    assert run.call(send).source == "recorded"
    assert run.answer.json() == {"MD5OfMessageBody": md5(body)}
    run.call("GET /receive")
    if "password" not in body:
        assert run.answer.json() == received
    assert run.answer.json()["MD5OfBody"] == md5(run.answer.json()["Body"])


@pytest.mark.parametrize("text", ["qq Zorvath Quillon", f"qq Zorvath Quillon {EMAIL}"])
def test_a_preview_mends_a_digest_that_stands_before_content_which_changes_late(text):
    sanitizer = Sanitizer(SanitizeSettings(), StandIns(Key(b"k"), Traffic.PRODUCTION))
    real = [{"etag": md5(text)}, {"t": text}]
    real.append({"full_name": "Zorvath Quillon"})
    run = [sanitizer.exchange(exchange("GET /", each)).value for each in real]
    scrubber = sanitizer.final_scrubber()
    scrubber.preview(run)
    listing, file, _ = (scrubber.exchange(each).response.json() for each in run)
    assert "Zorvath" not in file["t"]
    assert listing["etag"] == md5(file["t"])


@pytest.mark.parametrize(
    ("field", "check"), [("crc32c", "e3069283"), ("ChecksumCRC64NVME", "ae8b14860a799888")]
)
def test_checksums_that_python_lacks_have_their_published_check_values(field, check):
    renewals = Renewals()
    renewals.changed("123456789", "other")
    [(_, _, renewal)] = renewals.find(field, b64(bytes.fromhex(check)))
    assert (renewal.old_size, renewal.new_size) == (9, 5)


@pytest.mark.parametrize("file", [b'{"a":1, "b" : 2}\n', b'{\n "to": "ana@mail.test"\n}\n'])
def test_an_etag_is_true_to_a_json_file_as_it_is_replayed(offline, file):
    tag = {"ETag": md5(file)}
    offline.record(
        exchange("GET /f", response(file, headers=tag)),
        exchange(put := request("PUT /f", file), response(headers=tag)),
        exchange("GET /f", response(file, headers=tag)),
    )
    run = offline.replay()
    run.call(put)
    assert run.answer.header("etag") == md5(file)
    for each in (run, offline.replay()):
        each.call("GET /f")
        assert each.answer.header("etag") == md5(each.answer.body)


def test_avatars_beside_their_addresses_add_nothing_to_the_header(offline):
    people = [{"avatar": md5(f"p{n}@mail.test"), "email": f"p{n}@mail.test"} for n in range(50)]
    path = offline.record(exchange("GET /people", people))
    assert all(each["avatar"] == md5(each["email"]) for each in answers(path)[0].json())
    assert len(json.loads(path.read_text().splitlines()[0])["stand_ins"]) == 50


def test_phones_of_one_area_never_merge_or_stay_even_across_spellings():
    stand_ins, phone = StandIns(Key(b"k"), Traffic.PRODUCTION), PERSONAL["phone"]
    taken = stand_ins.replace(phone, "415-867-0142")
    real = [taken, *(f"415{'-' * (n % 2)}{2000000 + n}" for n in range(8000))]
    made = [stand_ins.replace(phone, each) for each in real]
    assert all(map(str.__ne__, real, made))
    assert len({each.replace("-", "") for each in [taken, *made]}) == len(real) + 1
