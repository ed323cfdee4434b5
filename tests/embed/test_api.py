import asyncio
import os
import subprocess
import threading

import httpx
import pytest
import requests

from tooltape import Replay, TooltapeError


def client_of(replay, kind=httpx.Client):
    return kind(proxy=replay.url, verify=replay.ssl_context(), trust_env=False)


def test_the_trace_can_be_read_during_and_after_and_faults_can_change(shop):
    threads = threading.active_count()
    with Replay("tape.jsonl", faults="outage") as replay, client_of(replay) as http:
        assert http.get(f"{shop}/orders/1").status_code == 503
        replay.set_faults([])
        assert http.post(f"{shop}/refunds", json={"order_id": 1}).json() == {"id": "re_1"}
        assert [entry.committed for entry in replay.ledger] == [True]
        subprocess.run(
            ["curl", "-s", f"{shop}/orders/2"], env=replay.env, check=True, capture_output=True
        )
    assert [step.source for step in replay.steps] == ["fault", "recorded", "miss"]
    assert replay.grade("Done.", "cases/once.yaml").outcome == "pass"
    assert replay.grade(case={"expect": {"writes": []}}).failure_type == "unexpected_write"
    assert threading.active_count() == threads


def test_patch_env_reaches_clients_in_this_process_and_is_undone(shop, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("SHOP_TOKEN", "-".join(["real", "token"]))
    before = dict(os.environ)
    with Replay("tape.jsonl", patch_env=True):
        assert "NO_PROXY" not in os.environ
        assert requests.get(f"{shop}/orders/1").json() == {"status": "paid"}
        assert os.environ["SHOP_TOKEN"] == "tooltape-dummy"
    assert dict(os.environ) == before


def test_async_replays_run_side_by_side(shop):
    async def trial(refunds):
        async with (
            Replay(case="cases/once.yaml") as replay,
            client_of(replay, httpx.AsyncClient) as http,
        ):
            for _ in range(refunds):
                await http.post(f"{shop}/refunds", json={"order_id": 1})
            return replay.grade("done").failure_type

    async def main():
        return await asyncio.gather(*map(trial, range(3)))

    assert asyncio.run(main()) == ["missing_write", None, "duplicate_write"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"faults": [{"fault": "rset"}]}, "did you mean 'reset'"),
        ({"case": "gone.yaml"}, "cannot read"),
    ],
)
def test_bad_input_raises_one_clear_error(shop, options, problem):
    with pytest.raises(TooltapeError, match=problem):
        Replay("tape.jsonl", **options)
