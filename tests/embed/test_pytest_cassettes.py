"""No test's recording is lost to another's."""

import shutil
from contextlib import suppress

import httpx
import pytest

from tests.embed.test_pytest_plugin import run_pytest
from tooltape.cassette.reader import Cassette
from tooltape.embed.recording import Record
from tooltape.errors import TooltapeError
from tooltape.wire.limits import MAX_HEADER_BYTES


def targets(path):
    return sorted(exchange.request.target for exchange in Cassette(path).exchanges())


def test_long_and_colliding_names_get_a_cassette_each(tooltape, shop, plain_api):
    plain_api.routes["*"] = {}
    start = f"import httpx, pytest\ndef get(path): httpx.get(f'{plain_api.url}/{{path}}')\n"
    for folder in "ab":
        tooltape.write(
            f"{folder}/test_api.py", f"{start}def test_x(tooltape_replay): get('{folder}')"
        )
    ids = "@pytest.mark.parametrize('n', range(3), ids=['n>1', 'n<1', 'word' * 80])"
    tooltape.write("test_ids.py", f"{start}{ids}\ndef test_n(tooltape_replay, n): get(n)")
    alone = ("a/test_api.py", "test_ids.py::test_n[n>1]")
    assert "2 passed" in run_pytest(tooltape, *alone, "--tooltape-record")
    everything = ("--import-mode=importlib", "a", "b", "test_ids.py")
    assert "5 passed" in run_pytest(tooltape, *everything, "--tooltape-record")
    assert "5 passed" in run_pytest(tooltape, *everything)
    recorded = sorted(map(targets, tooltape.folder.glob("cassettes/*/*")))
    assert recorded == [["/0"], ["/1"], ["/2"], ["/a"], ["/b"]]
    assert len(plain_api.seen) == 5


def test_cassettes_under_plain_names_are_still_found(tooltape, shop):
    long = "w" * 220
    tooltape.write(
        "deep/test_old.py",
        f"""
        import httpx, pytest

        @pytest.mark.parametrize("n", range(3), ids=["n>1", "n<1", "{long}"])
        def test_n(tooltape_replay, n):
            assert httpx.get("{shop}/orders/1").is_success
        """,
    )
    (folder := tooltape.folder / "cassettes/test_old").mkdir(parents=True)
    for name in ("n-1", long):
        shutil.copy(tooltape.folder / "tape.jsonl", folder / f"test_n-{name}.jsonl")
    assert "3 passed" in run_pytest(tooltape, "deep")


def test_tests_that_name_one_cassette_add_to_it(tooltape, shop, plain_api):
    plain_api.routes["*"] = {}
    tooltape.write(
        "test_both.py",
        f"""
        import os, httpx, pytest

        @pytest.mark.tooltape("both.jsonl")
        @pytest.mark.parametrize("name", ["one", "two"])
        def test_it(tooltape_replay, name):
            httpx.get(f"{plain_api.url}/{{name}}{{os.environ.get('SUFFIX', '')}}")
            assert len(tooltape_replay.steps) == 1
            assert name != os.environ.get("FAILS")
        """,
    )
    both, again = tooltape.folder / "both.jsonl", ("test_both.py", "--tooltape-rerecord")
    assert "2 passed" in run_pytest(tooltape, "test_both.py", "--tooltape-record", "-n", "2")
    assert targets(both) == ["/one", "/two"]

    refused = run_pytest(tooltape, *again, "-k", "one")
    assert "would lose the calls of test_both.py::test_it[two]" in refused
    assert "1 failed" in run_pytest(tooltape, *again, env={"SUFFIX": "2", "FAILS": "two"})
    assert targets(both) == ["/one", "/two"]
    assert targets(tooltape.folder / "both.failed.jsonl") == ["/one2", "/two2"]

    assert "2 passed" in run_pytest(tooltape, *again, env={"SUFFIX": "3"})
    assert targets(both) == ["/one3", "/two3"]


def test_a_recording_that_lost_a_call_fails_and_spares_the_old_cassette(tooltape, shop, plain_api):
    plain_api.routes["*"] = {}
    old = (cassette := tooltape.folder / "tape.jsonl").read_bytes()
    record = Record(cassette, append=False, protect=True)
    record.passed = True
    too_long = {"X-Long": "x" * (MAX_HEADER_BYTES + 1)}  # the API may hang up on it
    with pytest.raises(TooltapeError, match="is incomplete"), record, suppress(httpx.HTTPError):
        httpx.get(plain_api.url, headers=too_long)
    assert cassette.read_bytes() == old
