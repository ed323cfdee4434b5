import json

from tests.support.cli import REPOSITORY
from tests.support.importing import har, har_entry
from tests.support.offline import exchange


def test_show_prints_a_cassette_with_its_numbers_as_they_were(tooltape, offline):
    offline.record(exchange("GET http://shop.test/orders?n=1", {"id": 9007199254740993}))
    (call,) = json.loads(tooltape.run("show", "tape.jsonl", "--json").stdout)["calls"]
    assert (call["effect"], call["status"]) == ("read", 200)
    assert call["result"] == {"id": 9007199254740993}


def test_show_prints_a_trace(tooltape):
    path = REPOSITORY / "tests/samples/v1/trace.jsonl"
    shown = json.loads(tooltape.run("show", path, "--json").stdout)
    assert [s["tool"] for s in shown["steps"]] == [s["tool"] for s in tooltape.steps(path)]
    assert shown["summary"]["calls"] == tooltape.summary(path)["calls"]


def test_scan_names_each_finding_and_not_its_value(tooltape):
    address = "dana.smith@" + "gmail.com"
    tooltape.write("notes.txt", f"hello\nwrite to {address}\n")
    done = tooltape.run("scan", "notes.txt", "--json")
    finding = {"path": "notes.txt", "line": 2, "field": None, "kind": "email"}
    assert (done.returncode, json.loads(done.stdout)) == (1, {"files": 1, "findings": [finding]})


def test_import_counts_what_it_kept_and_skipped(tooltape):
    tooltape.write("in.har", json.dumps(har(har_entry(), har_entry("data:,"))))
    result = json.loads(tooltape.run("import", "in.har", "-o", "tape.jsonl", "--json").stdout)
    assert (result["cassette"], result["exchanges"]) == ("tape.jsonl", 1)
    assert result["skipped"] == {"its URL is not HTTP or HTTPS": 1}
