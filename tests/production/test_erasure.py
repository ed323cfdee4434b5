import base64
import fcntl
import json
import os
import shutil

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from tests.production.test_uploads import s3  # noqa: F401
from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.cassette.run_names import cassette_of_run
from tooltape.cli import app
from tooltape.errors import TooltapeError
from tooltape.production.key_warnings import warn_of_key
from tooltape.production.stored_files import edited_text
from tooltape.report.html.links import IN_A_FILE
from tooltape.report.html.rendering import render_page
from tooltape.sanitize.key import load_key, warn_once
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession


def customer(first, last, phone):
    email = f"{first}.{last}@mail.test".lower()
    names = {"first_name": first, "last_name": last}
    return {"id": f"cus_{phone[-4:]}x", **names, "email": email, "phone": phone}


ANA = customer("Ana", "Reyes", "+1 415 555 0134")
SILVA = customer("Ana", "Silva", "+1 212 555 0177")
BO = customer("Bo", "Reyes", "+44 20 7946 0958")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warn_once.cache_clear()


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def start(folder, run_id, *exchanges):
    path = cassette_of_run(folder, run_id)
    session = RecordSession(path, load_key(), SanitizeSettings(), is_run=True)
    for order, each in enumerate(exchanges):
        session.add(replace(each, order=order))
    return session


def lookup(person):
    return exchange(f"GET /customers?email={person['email'].replace('@', '%40')}", person)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "rec"
    runs = {
        "alone": [lookup(ANA), exchange("POST /refunds", response({}, 500))],
        "shared": [exchange("GET /customers", [ANA, SILVA, BO]), lookup(SILVA), lookup(ANA)],
        "phone": [exchange(request("POST /sms", {"phone": "(415) 555-0134"}), {})],
        "others": [exchange("GET /customers", [SILVA, BO])],
    }
    for age, (run_id, exchanges) in enumerate(runs.items()):
        os.utime(start(folder, run_id, *exchanges).finish(), (1000 - age, 1000 - age))
    return folder


def found(folder, value):
    result = run("runs", folder, "--find", value, "--json")
    assert result.exit_code == 0, result.output
    return [row["run"] for row in json.loads(result.stdout)["runs"]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add_flag(path):
    header, rest = path.read_text().split("\n", 1)
    flags = [{"check": "loop", "message": "again", "orders": [1]}]
    path.write_text(json.dumps(json.loads(header) | {"flags": flags}) + "\n" + rest)


def test_runs_are_listed_newest_first_with_their_state(folder):
    (folder / "bad.jsonl").write_text("{")
    rows = json.loads(run("runs", folder, "--json").stdout)["runs"]
    assert [row["run"] for row in rows] == ["bad", "alone", "shared", "phone", "others"]
    assert rows[0]["state"] == "damaged"
    assert [rows[1][name] for name in ("calls", "writes", "errors")] == [2, 1, 1]
    add_flag(folder / "phone.jsonl")
    flagged = run("runs", folder, "--flagged")
    assert len(flagged.stdout.splitlines()) == 2
    assert flagged.stderr.endswith(f'{folder}/phone.jsonl --instruction "WHAT THE USER ASKED"\n')


@pytest.mark.parametrize(
    ("value", "runs"),
    [
        ("Ana.Reyes@mail.test", "alone shared"),
        ("415.555.0134", "alone shared phone"),
        ("+14155550134", "alone shared phone"),
        ("315 555 0134", ""),
        ("020 7946 0958", "shared others"),
        ("ana reyes", "alone shared"),
        ("Bo Silva", ""),
        ("cus_0177x", "shared others"),
    ],
)
def test_find(folder, value, runs):
    assert found(folder, value) == runs.split()
    assert value not in run("runs", folder, "--find", value).output


@pytest.mark.parametrize("value", [ANA["email"], "4155550134", "Ana Reyes", ANA["id"]])
def test_erase_leaves_nothing_that_finds_them_and_spares_others(folder, offline, value):
    before, theirs = contents(folder), Cassette(folder / "alone.jsonl").pairs()
    assert "delete" in run("erase", value, folder).stdout
    assert contents(folder) == before

    result = run("erase", value, folder, "--yes")
    assert result.exit_code == 0, result.output
    for each in (ANA["email"], ANA["phone"], "Ana Reyes", ANA["id"]):
        assert found(folder, each) == []
    left = b"".join(contents(folder).values()).decode()
    for pair in (pair for pair in theirs if pair.kind != "name"):
        assert pair.hash not in left
        assert pair.stand_in.partition("@")[0] not in left
    assert contents(folder)[folder / "others.jsonl"] == before[folder / "others.jsonl"]
    assert found(folder, "Ana Silva") == found(folder, "Bo Reyes") == ["shared", "others"]
    assert int((folder / "shared.jsonl").stat().st_mtime) == 999
    replay = offline.replay("rec/shared.jsonl")
    assert replay.call(lookup(SILVA).request).source == "recorded"
    assert run("scan", folder).exit_code == 0


def test_erase_reaches_traces_reports_cases_partials_and_file_names(tmp_path, offline):
    folder, trial = tmp_path / "rec", tmp_path / "runs/e/refund/0"
    tape = start(folder, ANA["email"], lookup(ANA), lookup(SILVA)).finish()
    start(folder, "ana-reyes", lookup(ANA), lookup(SILVA)).finish()
    crashed = start(folder, "crashed", lookup(ANA), lookup(SILVA))
    shutil.copy(folder / "crashed.jsonl.partial", folder / "left.jsonl.partial")
    crashed.discard()
    her = json.loads(Cassette(tape).exchanges()[0].response.body)
    first, last, email = her["first_name"], her["last_name"], her["email"]
    trial.mkdir(parents=True)
    step = {"type": "tool_call", "result": her}
    (trial / "trace.jsonl").write_text(f'{{"type":"run","version":1}}\n{json.dumps(step)}\n')
    (trial / "answer.txt").write_text(f"Done, Ms {last}.")
    (tmp_path / "runs/e/report.html").write_text(f"<p>&#34;{first} {last}&#34; {email}</p>")
    (tmp_path / "case.yaml").write_text(f"cassettes: [rec/{tape.name}]\ninstruction: Pay {email}\n")

    result = run("erase", ANA["phone"], tmp_path, "--yes")
    assert result.exit_code == 0, result.output
    for path, content in contents(tmp_path).items():
        text = f"{path.name} {content.decode()}"
        assert not [each for each in (last, email, tape.name, "ana-reyes") if each in text], path
    case = (tmp_path / "case.yaml").read_text()
    renamed = case.partition("[")[2].partition("]")[0]
    sent = f"GET /customers?email={case.split()[-1]}"
    assert offline.replay(renamed).call(sent).source == "recorded"
    assert len(found(folder, SILVA["email"])) == 3


def test_a_number_that_they_gave_in_prose_goes_and_the_shops_stays(tmp_path):
    own, shop = "+47 412 34 567", "+44 20 7946 0321"
    told = f"My name is Ana Reyes. My husband Tobias Lindqvist paid twice. Call me on {own}."
    for run_id, person, text in (("ana", ANA, told), ("bo", BO, "Thanks")):
        ticket = {"member": person, "text": text, "footer": f"Questions? Call us on {shop}."}
        start(tmp_path / "rec", run_id, exchange("GET /tickets/1", ticket)).finish()
    assert found("rec", own) == ["ana"]
    assert run("erase", ANA["email"], "rec", "--yes").exit_code == 0
    assert found("rec", own) == []
    assert "bo" in found("rec", shop)


def test_a_namesake_is_spared_and_their_name_alone_is_refused(tmp_path):
    twin = customer("Ana", "Reyes", "+1 305 555 0199") | {"email": "twin@mail.test"}
    start(tmp_path, "one", lookup(ANA)).finish()
    other = start(tmp_path, "two", lookup(twin)).finish()
    before = other.read_bytes()
    with pytest.raises(TooltapeError, match="several people"):
        run("erase", "Ana Reyes", tmp_path, "--yes")
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    assert contents(tmp_path) == {other: before}


def test_an_open_run_is_left_and_said(folder):
    partial = shutil.copy(folder / "alone.jsonl", folder / "open.jsonl.partial")
    with open(partial, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = run("erase", ANA["email"], folder, "--yes")
    assert result.exit_code == 1
    assert "still has this run open" in result.stderr


def test_erase_reaches_object_storage(folder, tooltape, s3):  # noqa: F811
    client, variables = s3
    client.create_bucket(Bucket="erasure")
    for path, content in contents(folder).items():
        client.put_object(Bucket="erasure", Key=f"rec/{path.name}", Body=content)
    result = tooltape.run("erase", ANA["email"], "s3://erasure/rec/", "--yes", env=variables)
    assert "delete   s3://erasure/rec/alone.jsonl" in result.stdout, result.stderr
    keys = [each["Key"] for each in client.list_objects(Bucket="erasure")["Contents"]]
    assert keys == ["rec/others.jsonl", "rec/shared.jsonl"]
    shared = client.get_object(Bucket="erasure", Key=keys[1])["Body"].read()
    (folder / "shared.jsonl").write_bytes(shared)
    assert found(folder, ANA["email"]) == ["alone"]


def test_another_key_is_said(folder, monkeypatch, capsys, offline):
    monkeypatch.setenv("TOOLTAPE_KEY", "a")
    warn_of_key(folder, load_key())
    said = capsys.readouterr().err
    assert "is weak" in said
    assert "holds runs recorded under another key" in said
    before = contents(folder)
    for command in (
        ["runs", folder, "--find", ANA["email"]],
        ["erase", ANA["email"], folder, "--yes"],
        ["resanitize", folder],
    ):
        result = run(*command)
        assert result.exit_code == 1
        assert "another key" in result.stderr
    assert contents(folder) == before
    with pytest.raises(TooltapeError, match="TOOLTAPE_KEY"):
        run("case", "new", "--from", folder / "alone.jsonl", "--instruction", "Refund Ana Reyes")
    offline.record(lookup(ANA))
    offline.replay("tape.jsonl", "rec/alone.jsonl")
    assert "different keys" in capsys.readouterr().err


def test_resanitize_applies_new_settings_and_still_replays(tmp_path, offline):
    body = ANA | {"badge": "QZX-77120"}
    tape = start(tmp_path / "rec", "job", exchange("GET /b/QZX-77120", body)).finish()
    add_flag(tape)
    os.utime(tape, (5, 5))
    old = Cassette(tape).pairs()
    step = {
        "type": "tool_call",
        "url": "http://a.test/b/QZX-77120",
        "result": {"badge": "QZX-1234"},
        "withheld": {"badge": "QZX-2345"},
        "request_headers": {"badge": "QZX-3456"},
        "response_headers": {"badge": "QZX-4567"},
    }
    lines = [{"type": "run", "version": 1}, step, {"type": "summary"}]
    (tmp_path / "rec/trace.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    (tmp_path / "rec/report.md").write_text("`QZX-77120`")
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/a.yaml").write_text("instruction: Check QZX-77120")
    (tmp_path / "tooltape.yaml").write_text("sanitize: {personal: {badge: other}}")
    offline.settings = {"sanitize": {"personal": {"badge": "other"}}}

    result = run("resanitize", "rec")
    assert result.exit_code == 0, result.output
    assert "a.yaml quotes a value" in result.stderr
    after = contents(tmp_path / "rec")
    assert b"QZX-" not in b"".join(after.values())
    header = json.loads(tape.read_text().partition("\n")[0])
    assert (header["run_file"], len(header["flags"])) == ("job.jsonl", 1)
    assert int(tape.stat().st_mtime) == 5
    (new,) = set(Cassette(tape).pairs()) - set(old)
    for badge in ("QZX-77120", new.stand_in):
        assert offline.replay("rec/job.jsonl").call(f"GET /b/{badge}").source == "recorded"
    assert run("resanitize", "rec").stdout == ""
    assert contents(tmp_path / "rec") == after


def test_erase_finds_their_name_and_number_where_the_sanitizer_missed_them(folder):
    (folder / "notes.txt").write_text("ana reyes rang from 4155550134, and bo reyes did not")
    assert run("erase", ANA["email"], folder, "--yes").exit_code == 0
    text = (folder / "notes.txt").read_text()
    assert ("ana reyes" in text, "5550134" in text, "bo reyes" in text) == (False, False, True)


@pytest.mark.parametrize("form", ["csv", "xml", "prose", "base64", "events"])
def test_erase_tells_people_apart_in_any_format(tmp_path, form):
    people = [ANA, SILVA, BO]
    rows = "\n".join(",".join(each) for each in [ANA, *(p.values() for p in people)])
    tags = ("".join(f"<{name}>{value}</{name}>" for name, value in p.items()) for p in people)
    media_type, body = {
        "csv": ("text/csv", rows),
        "xml": ("text/xml", f"<all><user>{'</user><user>'.join(tags)}</user></all>"),
        "prose": ("application/json", '{"note": "Ana Reyes wrote to Ana Silva"}'),
        "base64": ("text/plain", base64.b64encode(json.dumps(people).encode()).decode()),
        "events": ("text/event-stream", "".join(f"data: {json.dumps(p)}\n\n" for p in people)),
    }[form]
    answer = response(body.encode(), headers={"Content-Type": media_type})
    known = [lookup(person) for person in people]
    tape = start(tmp_path, "job", exchange("GET /users/ana_reyes_36", answer), *known).finish()
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    assert found(tmp_path, "Ana Reyes") == found(tmp_path, ANA["phone"]) == []
    assert "ana_reyes" not in tape.read_text()
    first, _, silva, _ = Cassette(tape).exchanges()
    text = (base64.b64decode if form == "base64" else bytes)(first.response.body).decode()
    assert text.count(json.loads(silva.response.body)["first_name"]) == 1


def test_a_namesake_in_the_same_cassette_keeps_their_name(tmp_path):
    twin = customer("Ana", "Reyes", "+1 305 555 0199") | {"email": "twin@mail.test"}
    tape = start(tmp_path, "job", exchange("GET /customers", [ANA, twin])).finish()
    before = json.loads(Cassette(tape).exchanges()[0].response.body)
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    after = json.loads(Cassette(tape).exchanges()[0].response.body)
    assert after[1] == before[1]
    assert not after[0].items() & before[0].items()


def test_a_case_that_quotes_the_originals_still_agrees_with_its_cassette(tmp_path, offline):
    tape = offline.record(lookup(ANA))
    (tmp_path / "case.yaml").write_text("instruction: Ana Reyes, {email}, {phone}".format(**ANA))
    assert run("erase", ANA["email"], tmp_path, "--yes").exit_code == 0
    now = json.loads(Cassette(tape).exchanges()[0].response.body)
    expected = "instruction: {first_name} {last_name}, {email}, {phone}".format(**now)
    assert (tmp_path / "case.yaml").read_text() == expected


@pytest.mark.parametrize(
    ("told", "warns"), [("Refund it.", False), ("Refund ana.", True), ("Refund Get.", True)]
)
def test_under_another_key_only_a_doubtful_instruction_is_warned_of(
    folder, monkeypatch, told, warns
):
    monkeypatch.setenv("TOOLTAPE_KEY", "somebody else's key")
    result = run("case", "new", "--from", folder / "alone.jsonl", "--instruction", told)
    assert (result.exit_code, "another key" in result.stderr) == (0, warns)


def test_editing_a_report_spares_only_the_code_that_its_policy_names():
    page = render_page("message.html", links=IN_A_FILE, title="Found", message="Ms Event")
    assert page.count("Event") > 1
    edited = edited_text(page, str, lambda text: text.replace("Event", "Stone"))
    assert edited == page.replace("Ms Event", "Ms Stone")
    altered = page.replace("<script>", "<script>/* Event */")
    assert "Event" not in edited_text(altered, str, lambda text: text.replace("Event", "Stone"))
