import json

from tests.support.cli import refusal
from tests.support.importing import har, har_entry


def test_import_append_export_and_replay(tooltape):
    tooltape.write("in.txt", json.dumps(har(har_entry(), har_entry("data:,"))))
    command = ("import", "in.txt", "-o", "tape.jsonl")
    assert tooltape.run(*command).stderr.splitlines() == [
        "tooltape: imported 1 exchange from a HAR file into tape.jsonl",
        "tooltape: 1 exchange skipped: its URL is not HTTP or HTTPS",
    ]
    assert "--overwrite" in refusal(tooltape.run(*command))
    assert tooltape.run(*command, "--append").returncode == 0
    assert tooltape.run("export", "tape.jsonl", "--format", "vcr", "-o", "a/out").returncode == 0
    assert tooltape.run("import", "a/out", "-o", "tape.jsonl", "--overwrite").returncode == 0
    assert [line["order"] for line in tooltape.exchanges()] == [0, 1]
    with tooltape.replay() as server:
        assert server.http.get("https://api.shop.test/a").text == "ok"


def test_neither_command_writes_over_what_it_reads(tooltape):
    tooltape.write("in.har", json.dumps(har(har_entry())))
    tooltape.write("tape.jsonl", '{"type":"cassette","version":1}\n')
    export = ("export", "tape.jsonl", "-o", "tape.jsonl", "--format")
    assert "would be lost" in refusal(tooltape.run(*export, "har"))
    assert "use har, vcr" in refusal(tooltape.run(*export, "pcap"))
    overwrite = tooltape.run("import", "in.har", "-o", "in.har", "--overwrite")
    assert "the file to import" in refusal(overwrite)
