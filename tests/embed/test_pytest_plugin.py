import subprocess
import sys

import pytest

from tooltape import layout


def run_pytest(tooltape, *arguments, env=None):
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-rA", *arguments]
    environment = tooltape.env | (env or {})
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=False
    ).stdout


def test_fixture_marker_and_case_files_under_xdist(tooltape, shop):
    tooltape.write("cases/never.yaml", "{instruction: 'true', expect: {must_call: refund}}")
    tooltape.write(
        "test_shop.py",
        f"""
        import os, httpx, pytest

        @pytest.fixture(scope="module")
        def wider():
            assert "TOOLTAPE_URL" not in os.environ

        @pytest.fixture
        def http(wider):
            return httpx.Client(base_url="{shop}")

        @pytest.mark.tooltape("tape.jsonl")
        def test_refund(http, tooltape_replay):
            http.post("/refunds", json={{"order_id": 1}})
            assert [entry.tool for entry in tooltape_replay.ledger] == ["refund"]

        @pytest.mark.tooltape(cassette="tape.jsonl", faults="outage", seed=1)
        def test_marker_alone(http):
            assert http.get("/orders/1").status_code == 503

        @pytest.mark.tooltape("tape.jsonl")
        def test_swallowed_miss(http):
            http.get("/orders/2")

        @pytest.mark.tooltape("tape.jsonl")
        def test_raised_miss(http):
            http.get("/orders/3").raise_for_status()
        """,
    )
    output = run_pytest(tooltape, "-n", "2", "--tooltape-trials", "1")
    assert "3 failed, 3 passed" in output
    assert "PASSED cases/once.yaml::once" in output
    for expected in (
        'id: sent "2", recorded "1"',
        'id: sent "3", recorded "1"',
        "refund was not called",
    ):
        assert expected in output


def test_a_flag_records_what_is_missing(tooltape, shop, plain_api):
    plain_api.routes["*"] = {"id": "re_9"}
    tooltape.write(
        "test_new.py",
        f"""
        import httpx

        def test_refund(tooltape_replay):
            assert httpx.post("{plain_api.url}/refunds").json() == {{"id": "re_9"}}
            assert [entry.committed for entry in tooltape_replay.ledger] == [True]
        """,
    )
    assert "record it with --tooltape-record" in run_pytest(tooltape, "test_new.py")
    for _ in range(2):
        assert "1 passed" in run_pytest(tooltape, "test_new.py", "--tooltape-record")
    assert len(plain_api.seen) == 1
    assert [p.name for p in (tooltape.folder / "cassettes/test_new").iterdir()] == [
        "test_refund.jsonl"
    ]


@pytest.mark.parametrize("config", layout.CONFIGS)
def test_it_collects_the_files_that_eval_runs(tooltape, monkeypatch, config):
    monkeypatch.chdir(tooltape.folder)
    tooltape.write(config, "{}")
    for name in ("a.yaml", "b.YML", "deep/c.json", "_d.yaml", "_parts/e.yaml", "f.md"):
        tooltape.write(f"cases/{name}", '{"instruction": "x"}')
    listed = run_pytest(tooltape, "--collect-only", "-q").splitlines()
    collected = {tooltape.folder / line.partition("::")[0] for line in listed if "::" in line}
    assert collected == set(layout.case_files(tooltape.folder / "cases"))
    assert len(collected) == 3


def test_unused_it_imports_nothing(tooltape, monkeypatch):
    monkeypatch.chdir(tooltape.folder)
    tooltape.write("cases/other.yaml", "not: ours")
    tooltape.write(
        "test_plain.py",
        """
        import sys

        def test_modules():
            ours = {name for name in sys.modules if name.startswith("tooltape")}
            assert ours == {"tooltape", "tooltape.embed", "tooltape.embed.pytest_plugin"}
        """,
    )
    assert "1 passed" in run_pytest(tooltape)
