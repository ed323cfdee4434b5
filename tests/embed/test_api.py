import asyncio
import os
import socket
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


@pytest.mark.parametrize(
    "fault", [{"fault": "timeout", "commit": True}, {"fault": "latency", "ms": 60_000}]
)
def test_a_write_whose_answer_is_still_under_way_is_graded(shop, fault):
    with (
        Replay(case="cases/once.yaml", faults=[{**fault, "calls": [1]}]) as replay,
        socket.create_connection(("127.0.0.1", httpx.URL(replay.url).port)) as waiting,
        client_of(replay) as http,
    ):
        body = '{"order_id": 1}'
        head = f"Host: shop\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        waiting.sendall(f"POST {shop}/refunds HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        http.post(f"{shop}/refunds", json={"order_id": 1})
        assert [(step.index, step.error) for step in replay.steps] == [(0, "timeout"), (1, None)]
        assert replay.trace.summary.writes.committed == 2
        assert replay.grade("done").failure_type == "duplicate_write"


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


def test_writes_that_wait_for_a_slow_handler_are_graded(shop, tooltape):
    entry = "{route: POST /refunds, handler: 'slow.py:refund'}"
    tooltape.write("tooltape.yaml", f"tools: {{refund: {entry}}}")
    tooltape.write(
        "slow.py",
        """
        import time

        def refund(call, world):
            time.sleep(0.3 * (call.arguments["order_id"] == 2))
            return {"id": "re_1"}
        """,
    )
    with (
        Replay("tape.jsonl") as replay,
        socket.create_connection(("127.0.0.1", httpx.URL(replay.url).port)) as slow,
        socket.create_connection(("127.0.0.1", httpx.URL(replay.url).port)) as behind,
    ):
        head = f"POST {shop}/refunds HTTP/1.1\r\nHost: shop\r\nContent-Length: 15\r\n\r\n"
        slow.sendall(f'{head}{{"order_id": 2}}'.encode())
        behind.sendall(f'{head}{{"order_id": 3}}'.encode())
        # A span waits for no handler, so its answer shows that both writes have come.
        with httpx.Client(trust_env=False) as direct:
            direct.post(f"{replay.url}/_tooltape/spans", json={"name": "after"})
        assert replay.trace.summary.writes.committed == 2
        assert replay.grade(case={"expect": {"writes": []}}).failure_type == "unexpected_write"
