"""Bad input gets one line and exit 2. The agent does not start, and no file changes."""

import os

import pytest

from tests.support.cli import refusal
from tests.support.offline import exchange

FILES = {
    "typo.yaml": "tools:\n  refund:\n    efect: read\n",
    "faults.yaml": "rules:\n  - fault: timeout\n    calls: first\n",
    "good.yaml": "rules: [{fault: timeout}]\n",
    "newer.jsonl": '{"type":"cassette","version":3}\n',
    "newer-trace.jsonl": '{"type":"run","version":3}\n',
}
CASES = {
    "replay gone.jsonl": "gone.jsonl: no such cassette; check the path",
    "replay newer.jsonl": "newer.jsonl:1: format version 3 is newer",
    "replay cut.jsonl": "cut.jsonl:2: corrupt exchange (the file may be cut short",
    "replay .": ".: this is a folder",
    "replay tape.jsonl --config typo.yaml": "typo.yaml:3: tools.refund: unknown key 'efect'; did",
    "replay tape.jsonl --config gone.yaml": "gone.yaml: cannot read it",
    "replay tape.jsonl --faults faults.yaml": "faults.yaml:3: rules[0].calls: wrong value",
    "replay tape.jsonl --faults flakey": "flakey: no such fault profile or file; did you mean",
    "replay tape.jsonl --reverse api.shop.test": "--reverse: ",
    "replay tape.jsonl --reverse=": "--reverse: ",
    "replay tape.jsonl --trace tape.jsonl": "tape.jsonl: this is a cassette",
    "replay tape.jsonl --faults good.yaml --trace good.yaml": "good.yaml: this is not a trace",
    "replay tape.jsonl --trace good.yaml/t.jsonl": "good.yaml/t.jsonl: cannot write it: a file",
    "replay tape.jsonl --port BUSY --trace t.jsonl": "cannot listen on port BUSY: it is in use",
    "replay tape.jsonl --port 70000": "Invalid value for '--port'",
    "record tape.jsonl": "tape.jsonl: it exists; add --append",
    "record tape.jsonl --append --overwrite": "--append and --overwrite exclude each other",
    "record tape.jsonl --overwrite --port BUSY": "cannot listen on port BUSY: it is in use",
    "record cut.jsonl --append": "cut.jsonl:2: corrupt exchange",
    "record tapes/ --overwrite": "--overwrite needs a file",
    "record good.yaml/new.jsonl": "good.yaml/new.jsonl: cannot write it: a file",
    "record new.jsonl --upstream-ca good.yaml": "good.yaml: no certificate found",
    "record tape.jsonl --overwrite -- pyhton": "pyhton: no such command",
    "show newer-trace.jsonl": "newer-trace.jsonl:1: format version 3 is newer",
    "recrod tape.jsonl": "No such command 'recrod'",
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("arguments", CASES)
def test_it_is_refused_and_nothing_is_lost(tooltape, offline, plain_api, arguments):
    tape = offline.record(exchange("GET /orders/1", {"id": 1}))
    for name, text in (FILES | {"cut.jsonl": tape.read_text()[:-20]}).items():
        tooltape.write(name, text)
    before, busy = contents(tooltape.folder), str(plain_api.server_port)

    result = tooltape.run(*arguments.replace("BUSY", busy).split(), "--", "touch", "started")

    assert refusal(result).startswith(CASES[arguments].replace("BUSY", busy))
    assert contents(tooltape.folder) == before


@pytest.mark.parametrize(
    "arguments", ["record a.jsonl python a.py", "replay a.jsonl python a.py", "record a.jsonl --"]
)
def test_a_misplaced_separator_is_named(tooltape, arguments):
    assert "'--'" in refusal(tooltape.run(*arguments.split()))


def test_a_pipe_is_no_cassette(tooltape):
    os.mkfifo(tooltape.folder / "pipe")
    assert refusal(tooltape.run("show", "pipe")).startswith("pipe: this is a pipe")
