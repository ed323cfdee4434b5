"""Whether a replay grows no faster than its input. Exits 1 if one does.

Each scene is recorded at its usual size and at ten times that. The CPU time of loading its
cassette, answering its calls and writing the trace is compared, all in this process. The input is
the bytes of the requests, of which a conversation has far more than ten times as many.
"""

import argparse
import gc
import json
import os
import random
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from tooltape.project import Project, ProjectSettings
from tooltape.replay.options import RunOptions
from tooltape.sanitize.key import load_key
from tooltape.session.clock import Stopwatch
from tooltape.session.record import RecordSession
from tooltape.session.replay import ReplaySession
from tooltape.wire.message import Exchange, Request, json_response

MARGIN = 1.3
ORIGIN = "https://api.shop.test"
HANDLER = """
def cancel(call, world):
    order = world.read("get_order", order_id=call.arguments["order_id"]) | {"status": "cancelled"}
    world.put("get_order", order, order_id=call.arguments["order_id"])
    return order
"""
DECLARED = {"get_order": {"route": "GET /orders/{order_id}", "effect": "read"}}


class Scene(NamedTuple):
    recorded: list  # of a request and its result
    sources: set  # of the answers, so that a scene cannot pass by missing quickly
    sent: list | None = None  # the recorded requests, if none
    tolerant: bool = False
    tools: dict | None = None

    @property
    def requests(self):
        return self.sent or [request for request, _ in self.recorded]

    @property
    def size(self):
        return sum(len(request.target) + len(request.body) for request in self.requests)


def get(target, *headers):
    return Request(method="GET", origin=ORIGIN, target=target, headers=headers)


def post(target, body):
    headers = (("Content-Type", "application/json"),)
    body = json.dumps(body).encode()
    return Request(method="POST", origin=ORIGIN, target=target, headers=headers, body=body)


def orders(n):
    return range(1000, 1000 + n)


def reads_of(numbers):
    return [(get(f"/orders/{i}"), {"id": i, "status": "paid"}) for i in numbers]


def fresh_ids(n, seed):
    draw = random.Random(seed)
    return [str(uuid.UUID(int=draw.getrandbits(128), version=4)) for _ in range(n)]


def words(seed):
    return " ".join("".join(random.Random(f"{seed}/{i}").choices("aeiklmnost", k=6)) for i in "abc")


def writes_to_one_id(n):
    writes = [post("/refunds", {"order_id": 1000, "amount": i}) for i in range(n)]
    return Scene([(write, {"ok": True}) for write in writes], {"recorded"})


def writes_to_many_ids(n):
    return Scene(
        [(post("/refunds", {"order_id": i}), {"ok": True}) for i in orders(n)], {"recorded"}
    )


def reads_between_writes(n):
    recorded = []
    for i in orders(n):
        recorded += [(post("/refunds", {"order_id": i}), {"ok": True}), *reads_of([i])]
        recorded += [(get("/totals"), {"refunds": i})]
    return Scene(recorded, {"recorded"})


def one_write_more_often_than_recorded(n):
    top_up = post("/top-ups", {"wallet_id": 1000})
    recorded = [(top_up, {"balance": i}) for i in range(n)]
    return Scene(recorded, {"recorded", "approximate"}, [top_up] * 2 * n)


def recordings_of_one_call(n):
    return Scene([(get("/jobs/1000"), {"progress": i}) for i in range(n)], {"recorded"})


def callers(n):
    tokens = (("Authorization", f"Bearer {token}") for token in fresh_ids(n, 0))
    return Scene([(get("/me", token), {"seat": i}) for i, token in enumerate(tokens)], {"recorded"})


def fresh_things(n):
    def calls(seed):
        for i, made in enumerate(fresh_ids(n, seed)):
            yield post("/carts", {"id": made, "size": i}), {"id": made}
            yield get(f"/carts/{made}"), {"id": made, "size": i}

    return Scene(list(calls(0)), {"recorded"}, [request for request, _ in calls(1)])


def fresh_labels(n):
    def calls(seed):
        for i, made in zip(orders(n), fresh_ids(n, seed), strict=True):
            yield post("/refunds", {"order_id": i, "idempotency_key": made}), {"key": made}

    return Scene(list(calls(0)), {"recorded"}, [request for request, _ in calls(1)])


def reworded_writes(n):
    def calls(seed):
        for i in orders(n):
            body = {"order_id": i, "note": f"It came as {words((seed, i))}."}
            yield post("/refunds", body), body
            yield get(f"/orders/{i}"), body

    return Scene(list(calls(0)), {"approximate"}, [each for each, _ in calls(1)], tolerant=True)


def missed_reads(n):
    sent = [get(f"/orders/{i + n}") for i in orders(n)]
    return Scene(reads_of(orders(n)), {"miss"}, sent, tools=DECLARED)


def missed_writes(n):
    sent = [post("/refunds", {"order_id": i, "amount": 5}) for i in orders(n)]
    sent += [get(f"/orders/{i}") for i in orders(n)]
    return Scene(writes_to_many_ids(n).recorded, {"miss"}, sent, tools=DECLARED)


def big_bodies(n):
    items = [{"item_id": i, "title": words(i)} for i in range(10 * n)]
    recorded = [(get("/items"), items), (post("/imports", {"items": items}), {"ok": True})]
    return Scene([*recorded, (get("/items"), items[::-1])], {"recorded"})


def handlers(n):
    tools = {"cancel": {"route": "POST /orders/{order_id}/cancel", "handler": "shop.py:cancel"}}
    sent = [
        each for i in orders(n) for each in (post(f"/orders/{i}/cancel", {}), get(f"/orders/{i}"))
    ]
    sent += [get(f"/orders/{i + n}") for i in orders(n)]
    return Scene(reads_of(orders(2 * n)), {"handler", "recorded"}, sent, tools=DECLARED | tools)


def conversation(n):
    """Each call resends all earlier messages, so the input grows a hundredfold."""
    messages, recorded = [{"role": "system", "content": "You help the customers of a shop."}], []
    for i in orders(n // 5):
        messages.append({"role": "user", "content": f"Where is order {i}? It has {words(i)}."})
        asked = post("/v1/chat/completions", {"model": "small", "messages": messages})
        messages.append(said := {"role": "assistant", "content": f"It is at {words(-i)}."})
        recorded.append((asked, {"choices": [{"index": 0, "message": said}]}))
    return Scene(recorded, {"recorded"})


SCENES = (
    writes_to_one_id,
    writes_to_many_ids,
    reads_between_writes,
    one_write_more_often_than_recorded,
    recordings_of_one_call,
    callers,
    fresh_things,
    fresh_labels,
    reworded_writes,
    missed_reads,
    missed_writes,
    big_bodies,
    handlers,
    conversation,
)


def recorded(scene, folder):
    """A function that replays the scene, and gives the seconds that this took."""
    project = Project(folder, ProjectSettings.model_validate({"tools": scene.tools or {}}))
    cassette = folder / f"{uuid.uuid4().hex}.jsonl"
    recording = RecordSession(cassette, load_key(), project.settings.sanitize)
    for order, (request, result) in enumerate(scene.recorded):
        recording.add(Exchange(request=request, response=json_response(200, result), order=order))
    recording.finish()
    options = RunOptions(tolerant=scene.tolerant, trace=folder / "trace.jsonl")

    def replay():
        gc.collect()
        start = time.process_time()
        session = ReplaySession(project.cassette_set([cassette]), options)
        for request in scene.requests:
            with session.answer(request, Stopwatch()):
                pass
        session.close()
        taken = time.process_time() - start
        assert set(session.trace.summary.sources) == scene.sources, session.trace.summary.sources
        return taken

    return replay


def main():
    by_name = {scene.__name__: scene for scene in SCENES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=by_name)
    parser.add_argument("--size", type=int, default=100, help="the usual number of calls")
    parser.add_argument("--rounds", type=int, default=5, help="the quickest of them counts")
    options, missed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory(prefix="tooltape-bench-") as scratch:
        folder = Path(scratch)
        os.environ["TOOLTAPE_HOME"] = str(folder / "home")
        (folder / "shop.py").write_text(HANDLER)
        print("| scene | usual | ten times that | growth | of its input |\n|---|---|---|---|---|")
        for name in options.only or by_name:
            scenes = [by_name[name](n) for n in (options.size, 10 * options.size)]
            replays = [recorded(scene, folder) for scene in scenes]
            replays[0]()  # for what is imported on first use
            gc.freeze()
            rounds = [[replay() for replay in replays] for _ in range(options.rounds)]
            small, large = map(min, zip(*rounds, strict=True))
            input_growth = scenes[1].size / scenes[0].size
            missed += (is_missed := large / small >= MARGIN * max(10, input_growth))
            growth = f"{large / small:.1f}x" + " **missed**" * is_missed
            cells = name.replace("_", " "), f"{small * 1000:,.0f} ms", f"{large * 1000:,.0f} ms"
            print(f"| {' | '.join(cells)} | {growth} | {input_growth:.0f}x |", flush=True)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
