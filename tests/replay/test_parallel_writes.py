"""Writes that share only a path, replayed in another order."""

import pytest

from tests.support.offline import exchange, request


def record(offline, bodies, gap_ms):
    """Each call takes 30 ms, and starts `gap_ms` after the one before."""
    sent = [request("POST /notes", body) for body in bodies]
    times = [f"2026-01-01T00:00:{n * gap_ms / 1000:06.3f}Z" for n in range(len(sent))]
    offline.record(
        *(exchange(one, n, started_at=times[n], duration_ms=30) for n, one in enumerate(sent))
    )
    return sent


@pytest.mark.parametrize(
    ("body", "gap_ms", "source"),
    [
        (lambda n: {"text": n}, 5, "recorded"),
        (lambda n: {"order_id": n}, 50, "recorded"),
        (lambda n: {"text": n}, 50, "approximate"),
        (lambda n: {"text": n}, 29, "approximate"),
        (lambda n: {"text": n, "order_id": 7}, 5, "approximate"),
    ],
    ids=["overlapping", "other ids", "in turn", "rounded times", "one id"],
)
def test_twenty_posts_in_reverse(offline, body, gap_ms, source):
    sent = record(offline, map(body, range(20)), gap_ms)
    run = offline.replay()
    steps = [run.call(one) for one in reversed(sent)]
    assert [step.result for step in steps] == list(range(19, -1, -1))
    assert {step.source for step in steps} == {source}


def test_a_repeat_or_a_stranger_among_parallel_posts_is_another_state(offline):
    sent = record(offline, [{"text": n} for n in range(3)], 5)
    run = offline.replay(simulate=True)
    assert [run.call(sent[2]).source for _ in range(2)] == ["recorded", "approximate"]
    run = offline.replay(simulate=True)
    run.call("POST /notes", {"text": "new"})
    assert run.call(sent[2]).source == "approximate"


def test_a_write_that_names_nothing_bears_on_all_posts_to_its_path(offline):
    add = request("POST /cart", {"sku": "mug"})
    offline.record(exchange(add, {}), exchange("DELETE /cart", {}))
    run = offline.replay()
    run.call("DELETE /cart")
    assert run.call(add).source == "approximate"
