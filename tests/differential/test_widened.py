"""A widened run answers other runs. The API itself says what is right."""

from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.differential.apis import Shop
from tests.differential.check import compare, sequences
from tests.differential.store import WRITES, Store
from tests.support.offline import exchange
from tooltape.replay.handlers.verification import verify
from tooltape.widen.runner import widen

NO_SANITIZING = {"keep": ["address1", "zip", "email", "first_name", "last_name"]}


def looking_first(calls, store):
    """A careful agent reads the user, and each order before it writes to it."""
    yield "get_user_details", {"user_id": next(iter(store.data["user"]))}
    for tool, arguments in calls:
        if tool in WRITES and "order_id" in arguments:
            yield "get_order_details", {"order_id": arguments["order_id"]}
        yield tool, arguments


@pytest.mark.parametrize(("style", "seed"), [("rest", 0), ("rpc", 4), ("mcp", 2)])
def test_handlers_over_a_widened_run_answer_as_the_api_does(offline, style, seed):
    random, store = Random(seed), Store(style, seed)
    offline.settings = {"tools": store.tools(handlers=True), "sanitize": NO_SANITIZING}
    recorded = list(looking_first(list(store.calls(random, 8)), store))
    run = [exchange(sent := store.request(*call), store(sent)) for call in recorded]
    path, project = offline.record(*run), offline.project
    widen(project.root, project.settings, path, lambda permit: store(permit.request), budget=40)
    first, sources = offline.replay(), Counter()
    results = verify(first.session.cassette_set.handlers)
    assert [each.differences for each in results] == [[]] * len(WRITES)
    for _ in range(3):
        replay, store = offline.beside(first), Store(style, seed)
        pairs = zip(recorded, list(store.calls(random, 8)), strict=False)
        for tool, arguments in (call for pair in pairs for call in pair if random.random() < 0.7):
            real, step = store(sent := store.request(tool, arguments)), replay.call(sent)
            if step.source == "recorded" or not tool.startswith("find"):  # no handler puts those
                assert step.source != "miss", step.miss.reason
                call = replay.session.run.catalog.read(sent)
                assert (step.status, step.result) == (real.status, call.result(real)), tool
                sources[step.source] += 1
    assert min(sources["recorded"], sources["handler"]) > 3


@settings(suppress_health_check=list(HealthCheck), max_examples=30)
@given(data=st.data())
def test_widening_adds_no_wrong_recorded_answer(tmp_path_factory, data):
    routes = {"order": "GET /orders/{order_id}", "orders": "GET /orders", "stats": "GET /stats"}
    reads = {name: {"route": route} for name, route in routes.items()}
    compare(Shop, *data.draw(sequences(Shop)), tmp_path_factory.mktemp("run"), reads)
