"""`erase` reaches all that the sanitizer opens or derives, and what agreed still agrees."""

import base64
import gzip
import hashlib
import io
import json
import zipfile
from email.message import EmailMessage

import pytest

from tests.production.test_erasure import ANA, BO, found, here, lookup, run, start  # noqa: F401
from tests.support.offline import exchange, request, response
from tooltape.cassette.lengths import as_wholes
from tooltape.cassette.reader import Cassette
from tooltape.production.flags import UNFLAGGED_SUFFIX, Flag, flags_of, write_flags
from tooltape.sanitize.key import load_key
from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.wrapped_texts import texts_in

NOTE = f"Ana Reyes, {ANA['email']}, wrote about her order".encode()
TEXT = {"Content-Type": "text/plain"}


def b64(data):
    return base64.b64encode(data).decode()


def md5(data):
    return hashlib.md5(data).hexdigest()


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("note.txt", data)
    return packed.getvalue()


def mail(data, coding):
    message = EmailMessage()
    message["From"], message["Subject"] = "shop@shop.test", "Order"
    message.set_content("x" * 59 + " " + data.decode(), cte=coding)
    return message.as_bytes()


def in_ranges(data):
    def piece(at):
        part = data[at : at + 7]
        headers = TEXT | {"Content-Range": f"bytes {at}-{at + len(part) - 1}/{len(data)}"}
        asked = request("GET /f", headers={"Range": f"bytes={at}-{at + 6}"})
        return exchange(asked, response(part, 206, headers))

    return [piece(at) for at in range(0, len(data), 7)]


def answered(body):
    return [exchange("GET /f", response(body))]


WRAPPINGS = {
    "base64": lambda data: answered({"content": b64(data)}),
    "gzip": lambda data: answered(gzip.compress(data)),
    "zip": lambda data: answered(zipped(data)),
    "zip in base64": lambda data: answered({"content": b64(zipped(data))}),
    "mail": lambda data: answered(mail(data, "quoted-printable")),
    "mail in base64": lambda data: answered({"raw": b64(mail(data, "base64"))}),
    "ranges": in_ranges,
}


def answers(path):
    return [each.response for each in as_wholes(Cassette(path).exchanges())]


def said(path):
    last = answers(path)[-1]
    return texts_in(request("PUT /", last.body, last.headers))


def hashes(path):
    return {pair.hash for pair in Cassette(path).pairs()}


def erase(folder):
    result = run("erase", ANA["email"], folder, "--yes")
    assert result.exit_code == 0, result.output
    assert found(folder, ANA["email"]) == []
    assert run("scan", folder).exit_code == 0


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_person_who_stands_only_inside_a_wrapping_is_erased(tmp_path, wrapping):
    path = start(tmp_path, "a", lookup(BO), *WRAPPINGS[wrapping](NOTE)).finish()
    stand_ins = {pair.hash: pair.stand_in for pair in Cassette(path).pairs()}
    theirs = [load_key().hash("value", value) for value in ("ana", ANA["email"])]
    assert all(stand_ins[each] in said(path) for each in theirs)
    erase(tmp_path)
    assert not any(stand_ins[each] in said(path) for each in theirs)
    assert hashes(path).isdisjoint(theirs)
    assert "wrote about her order" in said(path)


@pytest.mark.parametrize("wrapping", [name for name in WRAPPINGS if name != "ranges"])
def test_an_id_is_found_and_erased_inside_a_wrapping(tmp_path, wrapping):
    start(tmp_path, "a", lookup(ANA)).finish()
    note = f"the account of {ANA['id']} is closed".encode()
    path = start(tmp_path, "b", *WRAPPINGS[wrapping](note)).finish()
    assert "b" in found(tmp_path, ANA["id"])
    erase(tmp_path)
    assert ANA["id"] not in said(path)


def test_digests_masks_and_file_names_follow_and_their_hashes_go(tmp_path):
    avatar, mask = md5(ANA["email"].encode()), "+1 415 *** **34"
    files = ["ana_reyes_passport.jpg", "AnaReyes.pdf"]
    path = start(
        tmp_path,
        "a",
        exchange("HEAD /f", response(headers={"Content-Length": str(len(NOTE))})),
        exchange(f"GET /avatars/{avatar}", {"md5": md5(NOTE), "size": len(NOTE), "sent": mask}),
        lookup(ANA),
        exchange("GET /files", {"files": files}),
        exchange("GET /f", response(NOTE, headers=TEXT | {"ETag": f'"{md5(NOTE)}"'})),
        lookup(BO),
    ).finish()
    before = answers(path)
    erase(tmp_path)
    head, about, person, listing, file, other = answers(path)
    person, size = person.json(), len(file.body)
    assert file.body != before[4].body
    assert (head.header("content-length"), about.json()["size"]) == (str(size), size)
    assert about.json()["md5"] == md5(file.body) == file.header("etag").strip('"')
    assert about.json()["sent"][-2:] == person["phone"][-2:]
    assert f"/avatars/{md5(person['email'].encode())}" in path.read_text()
    first, last = person["first_name"], person["last_name"]
    assert listing.json()["files"] == [f"{first}_{last}_passport.jpg".lower(), f"{first}{last}.pdf"]
    assert other == before[5]
    gone = [avatar, md5(NOTE), *(name[:-4].lower() for name in files)]
    assert hashes(path).isdisjoint(load_key().hash("value", each) for each in gone)


def test_a_token_loses_their_claims_and_is_signed_anew(tmp_path):
    parts = [{"alg": "RS256"}, {"name": "Ana Reyes", "email": ANA["email"]}, "signature"]
    token = ".".join(b64(json.dumps(part).encode()).rstrip("=") for part in parts)
    path = start(tmp_path, "a", lookup(BO), *answered({"id_token": token})).finish()
    old = jwt.claims_of(answers(path)[-1].json()["id_token"])
    erase(tmp_path)
    new = jwt.claims_of(token := answers(path)[-1].json()["id_token"])
    assert old["email"] != new["email"]
    assert old["name"].split()[0] != new["name"].split()[0]
    assert token == jwt.with_claims(token, new)


def test_flags_and_side_files_keep_nothing_of_them(tmp_path):
    path = start(tmp_path, ANA["email"], lookup(ANA), lookup(BO)).finish()
    email = answers(path)[0].json()["email"]
    write_flags(path, [Flag(check="loop", message=f"asked for {email} five times")])
    (receipts := tmp_path / ".uploaded/store").mkdir(parents=True)
    (receipts / path.name).write_text("1 2")
    path.with_name(path.name + UNFLAGGED_SUFFIX).touch()
    erase(tmp_path)
    [new] = tmp_path.glob("*.jsonl")
    assert email not in new.read_text()
    assert [flag.check for flag in flags_of(new)] == ["loop"]
    assert not list(tmp_path.rglob(f"{path.name}*"))
