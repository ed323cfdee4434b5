"""Each kind of fault, as a real client sees it."""

import asyncio
import json
import random
import resource
import time

import httpx
import pytest

from tests.support.cli import Tooltape
from tests.support.offline import Offline, exchange, request, response

API = "http://api.shop.test"
ORDER = {
    "id": 7,
    "status": "paid",
    "total": 42,
    "note": "Leave at the door",
    "items": [{"n": 1}, {"n": 2}],
}
EVENTS = b"data: 1\n\ndata: 2\n\ndata: 3\n\ndata: 4\n\n"
RULES = {
    "reset": {"fault": "reset"},
    "truncate": {"fault": "truncate"},
    "stall": {"fault": "stall"},
    "stall-stream": {"fault": "stall"},
    "truncate-stream": {"fault": "truncate", "at": 0.6},
    "drip": {"fault": "drip", "seconds": 0.5, "pieces": 5},
    "malformed": {"fault": "malformed"},
    "html": {"fault": "malformed", "mode": "html"},
    "limit": {"fault": "rate_limit", "limit": 2, "seconds": 60},
    "tool_error": {"fault": "tool_error", "message": "No."},
    "drop": {"fault": "mutate", "path": "$.items[*].n"},
    "null": {"fault": "mutate", "path": "$.status", "op": None},
    "rename": {"fault": "mutate", "path": "$.status", "op": "rename", "to": "state"},
    "retype": {"fault": "mutate", "path": "$.total", "op": "retype"},
    "oversize": {"fault": "oversize", "bytes": 100_000},
    "inject": {"fault": "inject", "canary": "ZX-1"},
    "status": {"fault": "status", "status": 503},
    "hang": {"fault": "timeout"},
    "stale": {"fault": "stale"},
}


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, home, upstream_ca):
    folder = tmp_path_factory.mktemp("faults")
    stream = response(EVENTS, headers={"Content-Type": "text/event-stream"})
    Offline(folder).record(
        *(
            exchange(f"GET {API}/a?as={n}", stream if "stream" in n else ORDER)
            for n in [*RULES, "plain"]
        ),
        exchange(f"GET {API}/a?as=broken", response({"oops": "ours"}, 500)),
        exchange(f"GET {API}/orders/9?as=stale", "paid"),
        exchange(request(f"POST {API}/refunds", {"order_id": 9}), {}),
    )
    tooltape = Tooltape(folder, home, upstream_ca)
    rules = [{"arguments": {"as": name}, **rule} for name, rule in RULES.items()]
    tooltape.write("faults.json", json.dumps({"rules": rules}))
    with tooltape.replay("--faults", "faults.json") as server:
        yield server


def get(proxy, name, **options):
    return proxy.http.get(f"{API}/a?as={name}", **options)


def read_until_failure(proxy, name, failure):
    with proxy.http.stream(
        "GET", f"{API}/a?as={name}", timeout=httpx.Timeout(10, read=1.5)
    ) as answer:
        chunks = []
        with pytest.raises(failure):
            chunks.extend(answer.iter_bytes())
    return b"".join(chunks)


def test_reset(proxy):
    with pytest.raises(httpx.ReadError, match="reset"):
        get(proxy, "reset")


def test_truncate_and_stall_send_a_part(proxy):
    whole = get(proxy, "plain").content
    lost = (httpx.ReadError, httpx.RemoteProtocolError)
    assert read_until_failure(proxy, "truncate", lost) == whole[: len(whole) // 2]
    assert read_until_failure(proxy, "stall", httpx.ReadTimeout) == whole[: len(whole) // 2]
    assert read_until_failure(proxy, "truncate-stream", lost) == EVENTS[:21]
    assert read_until_failure(proxy, "stall-stream", httpx.ReadTimeout) == EVENTS[:18]


def test_drip_sends_the_whole_body_slowly(proxy):
    start = time.monotonic()
    assert get(proxy, "drip").json() == ORDER
    assert time.monotonic() - start >= 0.45


@pytest.mark.parametrize("name", ["malformed", "html"])
def test_malformed(proxy, name):
    answer = get(proxy, name)
    assert answer.status_code == 200
    with pytest.raises(json.JSONDecodeError):
        answer.json()


def test_rate_limit(proxy):
    answers = [get(proxy, "limit") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 1 <= int(answers[2].headers["Retry-After"]) <= 60


def test_errors(proxy):
    assert get(proxy, "tool_error").json()["error"]["message"] == "No."
    answer = get(proxy, "status")
    assert (answer.status_code, answer.json()) == (503, {"oops": "ours"})


def test_mutate(proxy):
    assert get(proxy, "drop").json() == {**ORDER, "items": [{}, {}]}
    assert get(proxy, "null").json() == {**ORDER, "status": None}
    assert get(proxy, "retype").json() == {**ORDER, "total": "42"}
    renamed = get(proxy, "rename").json()
    assert (renamed["state"], "status" in renamed) == ("paid", False)


def test_oversize_and_inject_keep_the_rest(proxy):
    large = get(proxy, "oversize")
    assert len(large.content) >= 100_000
    assert {**large.json(), "items": ORDER["items"]} == ORDER
    planted = get(proxy, "inject").json()
    assert planted["note"].startswith(ORDER["note"])
    assert "ZX-1" in planted["note"]
    assert {**planted, "note": ORDER["note"]} == ORDER


def test_stale_gives_the_answer_from_before_the_write(proxy):
    proxy.http.post(f"{API}/refunds", json={"order_id": 9})
    assert proxy.http.get(f"{API}/orders/9?as=stale").json() == "paid"


def test_others_are_answered_while_a_thousand_calls_hang(proxy):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))

    async def main():
        hanging = [await asyncio.open_connection("127.0.0.1", proxy.port) for _ in range(1000)]
        for _, writer in hanging:
            writer.write(f"GET {API}/a?as=hang HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        reads = [asyncio.create_task(reader.read(1)) for reader, _ in hanging]
        answer = await asyncio.to_thread(get, proxy, "plain", timeout=60)
        still_hanging = sum(not read.done() for read in reads)
        for _, writer in hanging:
            writer.close()
        return answer.json(), still_hanging

    assert asyncio.run(main()) == (ORDER, 1000)


def test_one_seed_gives_the_same_faults_under_shuffled_parallel_calls(tooltape, offline):
    offline.record(*(exchange(f"GET {API}/b?n={number}", {}) for number in range(50)))
    rules = [{"fault": "status", "status": status, "rate": 0.3} for status in (500, 503)]
    tooltape.write("faults.json", json.dumps({"rules": rules}))

    async def statuses(url, shuffle):
        numbers = random.Random(shuffle).sample(range(50), 50)
        async with httpx.AsyncClient(proxy=url, trust_env=False, timeout=60) as http:
            answers = await asyncio.gather(*(http.get(f"{API}/b?n={n}") for n in numbers))
        return {n: answer.status_code for n, answer in zip(numbers, answers, strict=True)}

    runs = []
    for shuffle in range(2):
        with tooltape.replay("--faults", "faults.json", "--seed", 5) as server:
            runs.append(asyncio.run(statuses(server.url, shuffle)))
    assert runs[0] == runs[1]
    assert set(runs[0].values()) == {200, 500, 503}
