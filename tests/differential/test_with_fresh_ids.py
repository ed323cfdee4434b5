"""The same check, for an agent that makes other ids than the recorded one did."""

from random import Random
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.differential.apis import Api, calls, fields
from tests.differential.check import compare, sequences
from tests.support.offline import response

_random = Random(2)
RECORDED, FRESH = ([str(UUID(int=_random.getrandbits(128))) for _ in range(3)] for _ in range(2))


class Documents(Api):
    """The client names each document."""

    calls = st.one_of(
        calls([f"PUT /docs/{doc}" for doc in RECORDED], fields(text=["a", "b"])),
        calls([f"{method} /docs/{doc}" for doc in RECORDED for method in ("GET", "DELETE")]),
        calls(["GET /docs", *(f"GET /docs?cb={nonce[::-1]}" for nonce in RECORDED)]),
    )

    def __init__(self):
        self.docs = {}

    def answer(self, line, arguments, header):
        method, _, doc = line.partition(" /docs/")
        if not doc:
            return response([{"id": doc, "text": text} for doc, text in self.docs.items()])
        status = 200 if doc in self.docs else 201
        if method == "PUT":
            self.docs[doc] = arguments["text"]
        elif doc not in self.docs:
            return response({"error": f"no {doc}"}, 404)
        text = self.docs.pop(doc) if method == "DELETE" else self.docs[doc]
        self.commits += method != "GET"
        return response({"id": doc, "text": text}, status)


class Refunds(Api):
    """It refuses a reference that it has seen, on any order."""

    field = "client_ref"
    calls = st.one_of(
        calls("POST /refunds", fields(order_id=[1, 2], client_ref=RECORDED)),
        calls(["GET /orders/1", "GET /orders/2", *(f"GET /lookup?ref={r}" for r in RECORDED)]),
    )

    def __init__(self):
        self.refunds = {}

    def answer(self, line, arguments, header):
        if line == "GET /lookup":
            return response({"order_id": self.refunds.get(arguments["ref"])})
        if line.startswith("GET"):
            return response({"refs": [r for r, n in self.refunds.items() if n == int(line[-1])]})
        if (reference := arguments[self.field]) in self.refunds:
            return response({"error": f"{reference} is taken"}, 409)
        self.refunds[reference] = arguments["order_id"]
        self.commits += 1
        return response(arguments, 201)


class NamedRefunds(Refunds):
    field = "refund_id"
    calls = st.one_of(
        calls("POST /refunds", fields(order_id=[1, 2], refund_id=RECORDED)),
        calls(["GET /orders/1", "GET /orders/2", *(f"GET /lookup?ref={r}" for r in RECORDED)]),
    )


def renamed(sent, fresh):
    for old, new in zip(RECORDED, fresh, strict=True):
        target = sent.target.replace(old, new).replace(old[::-1], new[::-1])
        sent = replace(sent, target=target, body=sent.body.replace(old.encode(), new.encode()))
    return sent


@pytest.mark.parametrize("api", [Documents, Refunds, NamedRefunds])
@settings(suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_what_is_marked_recorded_is_what_the_api_does(api, tmp_path_factory, data):
    recorded, replayed = data.draw(sequences(api))
    # Now and then the agent uses one id where the recorded one used two.
    fresh = data.draw(st.just(FRESH) | st.lists(st.sampled_from(FRESH), min_size=3, max_size=3))
    compare(api, recorded, [renamed(s, fresh) for s in replayed], tmp_path_factory.mktemp("run"))
