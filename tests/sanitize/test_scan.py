import json
import re

import pytest
import yaml

from tests.support.cli import REPOSITORY, read_lines, refusal
from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.scan.scanner import Scanner

EMAIL = "pat.doe@post.io"
KEY = "sk" + "-proj-" + "a1B2" * 8
DANA = {"first_name": "Dana", "phone": "+1 415 555 2671", "email": "dana@roe.io", "姓名": "张伟"}


@pytest.fixture
def scan(offline):
    def found(*names):
        paths = [offline.folder / name for name in names]
        scanner = Scanner(paths, offline.project.settings.sanitize, offline.folder, Cassette)
        return [finding[1:] for finding in scanner.findings()]

    return found


@pytest.fixture
def files(offline):
    """A cassette, and the trace of a replay that brought a person of its own."""
    token = jwt.forge({"email": "dana@roe.io"}, "a real signature")
    login = {"Authorization": f"Bearer {KEY}", "Cookie": "sid=abc"}
    answer = response(
        DANA | {"note": "NOTE", "id_token": token, "otp": 123456},
        headers={"Set-Cookie": "sid=a1b2"},
    )
    offline.record(exchange(request("GET https://10.1.2.3/me", headers=login), answer))
    replay = offline.replay(trace=offline.folder / "trace.jsonl")
    stranger = {"last_name": "Quill", "ssn": "219-09-9999", "password": "hunter22"}
    for sent in (request("GET https://10.1.2.3/me"), request("POST /people", stranger)):
        replay.call(sent)
    replay.session.close(0)
    return offline.folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_what_tooltape_wrote_is_clean_and_a_trace_needs_no_cassette(files, scan):
    assert scan("tape.jsonl") == []
    (files / "tape.jsonl").unlink()
    assert scan("trace.jsonl") == []


@pytest.mark.parametrize(("name", "field"), [("tape.jsonl", "response"), ("trace.jsonl", "result")])
@pytest.mark.parametrize(
    ("planted", "where", "kind"),
    [
        (f'"note":"mail {EMAIL}"', "note", "email"),
        ('"note":"ann@example.com"', "note", "email"),
        (f'"note":"{KEY}"', "note", "secret"),
        ('"a":{"password":"hunter22"}', "a.password", "secret"),
        ('"last_name":"Roe"', "last_name", "name"),
        (f'"{KEY}":1', "*", "secret"),
    ],
)
def test_a_planted_value_is_found(files, scan, name, field, planted, where, kind):
    text = (files / name).read_text().replace('"note": "NOTE"', '"note":"NOTE"')
    (files / name).write_text(text.replace('"note":"NOTE"', planted))
    assert scan(name) == [(2, f"{field}.{where}", kind)]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tape.jsonl", "Bearer REDACTED", "Bearer abc"),
        ("tape.jsonl", "sid=REDACTED", "sid=abc"),
        ("tape.jsonl", "/me", f"/me?to={EMAIL}"),
        ("tape.jsonl", '"order":0', f'"order":0,"comment":"{EMAIL}"'),
        ("tape.jsonl", '"order":0', f'"order":{EMAIL}'),
        ("tape.jsonl", '"stand_ins":[', f'"stand_ins":[["0","{EMAIL}","email"],'),
        ("trace.jsonl", '"email":["', f'"email":["{EMAIL}","'),
        ("trace.jsonl", '"ledger":[', '"ledger":[{"arguments":{"first_name":"Zed"}},'),
    ],
)
def test_no_corner_of_a_file_hides_a_value(files, scan, name, old, new):
    edit(files / name, old, new)
    assert scan(name)


def test_a_case_may_use_the_stand_ins_of_its_cassettes(files, scan):
    shown = read_lines(files / "tape.jsonl")[1]["response"]["json"]
    (files / "case.yaml").write_text(
        f"""cassettes: [tape.jsonl]
instruction: |
  Call {shown["phone"]}, or write to ann@example.com,
  or to {EMAIL}.
context:
  first_name: {shown["first_name"]}
  last_name: Roe  # key {KEY}
"""
    )
    assert scan("case.yaml") == [
        (4, "instruction", "email"),
        (7, "context.last_name", "name"),
        (7, "", "secret"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        (
            "a.json",
            json.dumps({"user": {"dob": "1980-02-03"}}, indent="\t"),
            (3, "user.dob", "dob"),
        ),
        ("a.yaml", "dob: 1980-02-03\ndob: null", (1, "dob", "dob")),
        ("a.yaml", f"broken: [\n{EMAIL}", (2, "", "email")),
        ("a.jsonl", '{}\n{"first_name":"Ivy"}', (2, "first_name", "name")),
        ("a.jsonl", "[" * 5000 + "]" * 5000, (1, "", "too deep")),
        ("a.csv", "id,first_name\n1,\n2,Ivy\n", (3, "first_name", "name")),
        ("a.txt", f"\ufeffone\r\ntwo {EMAIL}\r\n", (2, "", "email")),
        ("a.png", "\0", (None, "", "binary")),
        ("a.jsonl.partial", "", (None, "", "unfinished")),
    ],
    ids=lambda item: ascii(item)[:20],
)
def test_other_files(offline, scan, name, text, finding):
    (offline.folder / name).write_text(text)
    assert scan(name) == [finding]


def test_the_command_names_no_value_and_makes_no_key(tooltape):
    home = tooltape.folder / "unused"
    env = {"TOOLTAPE_KEY": "", "TOOLTAPE_HOME": str(home)}
    tooltape.write("tooltape.yaml", "sanitize: {keep: [support], secret: [pin]}")
    tooltape.write("cases/logo.png", "\0")
    case = tooltape.write("cases/a.yaml", f"support: {EMAIL}\npin: 4711\n")
    found = tooltape.run("scan", ".", env=env)
    assert found.returncode == 1
    assert found.stdout == "cases/a.yaml:2: pin: secret\ncases/logo.png: binary, not inspected\n"
    assert "4711" not in found.stderr
    case.unlink()
    assert tooltape.run("scan", ".", env=env).returncode == 0
    assert not home.exists()
    assert refusal(tooltape.run("scan", "gone")).startswith("gone: no such file")


def test_the_hook_scans_a_trace_from_before_summaries_listed_stand_ins(tooltape):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    for name in ("cases/a.yaml", "a.jsonl", "cassettes/a.jsonl.partial"):
        assert re.search(hook["files"], name)
    result = tooltape.run(*hook["entry"].split()[1:], REPOSITORY / "tests/samples/v1/trace.jsonl")
    assert (result.returncode, result.stdout) == (0, "")
