"""What a run keeps so as to stay quick changes no answer."""

import random
import uuid

from tests.support.offline import exchange, request
from tooltape.replay.needles import Needles

MANY = range(1000, 1080)


def test_needles_overlook_none_and_rule_out_most():
    needles, texts = Needles(8), [f"Refund for order {n}" for n in MANY]
    for text in [*texts, "ok"]:
        needles.add(text)
    for text in texts:
        found = needles.maybe_in(lambda text=text: f"Desk: {text}")
        assert {text, "ok"} <= set(found)
        assert len(found) < len(texts) / 2


def test_each_of_many_rewordings_finds_its_write_and_is_echoed_later(offline):
    def refund(n, words):
        return request("POST /refunds", {"order_id": n, "note": f"{words} order {n} broke"})

    offline.record(
        *(exchange(refund(n, "It seems that"), {"for": n}) for n in MANY),
        exchange("GET /log", ["Desk: It seems that order 1001 broke"]),
    )
    run = offline.replay(tolerant=True)
    assert [run.call(refund(n, "I hear that")).result["for"] for n in MANY] == list(MANY)
    assert run.call("GET /log").result == ["Desk: I hear that order 1001 broke"]


def test_each_of_many_fresh_ids_is_echoed_later(offline):
    draw = random.Random(0)
    old, new = ([str(uuid.UUID(int=draw.getrandbits(128))) for _ in MANY] for _ in range(2))
    offline.record(
        *(exchange(request("POST /carts", {"id": made}), {"id": made}) for made in old),
        exchange("GET /carts", old[::7]),
    )
    run = offline.replay()
    assert [run.call("POST /carts", {"id": made}).result["id"] for made in new] == new
    assert run.call("GET /carts").result == new[::7]


def test_a_repeated_url_is_read_anew_when_a_header_differs(offline):
    offline.record(exchange("GET /orders/1", {"id": 1}))
    run = offline.replay()
    override = {"X-HTTP-Method-Override": "DELETE"}
    effects = [run.call("GET /orders/1", headers=each).effect for each in ({}, override, {})]
    assert effects == ["read", "write", "read"]
