import json

import pytest

from tests.support.cli import refusal
from tests.support.importing import har, har_entry
from tooltape.cassette.format import CUT_OFF
from tooltape.production.flags import Flag, flags_of, write_flags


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


@pytest.mark.parametrize(
    ("by_way_of", "is_partial"), [(None, False), (None, True), ("har", False), ("vcr", False)]
)
def test_a_copy_of_an_incomplete_cassette_is_incomplete(tooltape, by_way_of, is_partial):
    tooltape.write("in.har", json.dumps(har(har_entry())))
    tooltape.run("import", "in.har", "-o", "tape.jsonl")
    source = tooltape.folder / "tape.jsonl"
    if is_partial:
        source = source.rename(source.with_name("tape.jsonl.partial"))
    else:
        loop = Flag(check="loop", message="it may not hold under other settings")
        write_flags(source, [loop, Flag(check="incomplete", message=CUT_OFF)])
    if by_way_of:
        tooltape.run("export", source.name, "--format", by_way_of, "-o", "out")
    copied = tooltape.run("import", "out" if by_way_of else source.name, "-o", "copy.jsonl")
    assert f"incomplete, like its source: {CUT_OFF}" in copied.stderr
    assert flags_of(tooltape.folder / "copy.jsonl") == [Flag(check="incomplete", message=CUT_OFF)]


@pytest.mark.parametrize("by_way_of", [None, "har"])
def test_no_text_of_an_imported_flag_is_stored_or_told(tooltape, by_way_of):
    tooltape.write("in.har", json.dumps(har(har_entry())))
    tooltape.run("import", "in.har", "-o", "tape.jsonl")
    flag = Flag(check="incomplete", case="mia.wong", message="ask mia.wong@shop-mail.com")
    write_flags(tooltape.folder / "tape.jsonl", [flag])
    if by_way_of:
        tooltape.run("export", "tape.jsonl", "--format", by_way_of, "-o", "out")
    copied = tooltape.run("import", "out" if by_way_of else "tape.jsonl", "-o", "copy.jsonl")
    assert "mia.wong" not in copied.stderr + tooltape.read("copy.jsonl")
    assert [each.check for each in flags_of(tooltape.folder / "copy.jsonl")] == ["incomplete"]
