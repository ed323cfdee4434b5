"""What ten times the turns of one conversation cost. Its bytes on the wire grow a hundredfold."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.peers import chat_agent, workload
from benchmarks.peers.bench import TOOLTAPE, seconds_of
from tooltape.cassette.reader import Cassette
from tooltape.trace.reader import read_trace

CALLS_A_TURN = 3


class ModelAndShop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.answer(workload.order(int(self.path.rpartition("/")[2])))

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        choice = {"index": 0, "message": chat_agent.reply_to(messages), "finish_reason": "stop"}
        usage = {"prompt_tokens": 100 * len(messages), "completion_tokens": 20}
        self.answer(json.dumps({"model": "gpt-4o-mini", "choices": [choice], "usage": usage}))

    def answer(self, text):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body := text.encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def model_and_shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelAndShop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def costs(scratch, origin, turns):
    """The sizes in KB of the cassette and the trace, and the seconds to record and to replay."""
    cassette, trace = (scratch / f"{name}-{turns}.jsonl" for name in ("chat", "chat-trace"))
    agent = ["--", sys.executable, chat_agent.__file__, origin, str(turns)]
    recording_s = seconds_of([TOOLTAPE, "record", cassette, *agent], cwd=scratch)
    replay_s = seconds_of([TOOLTAPE, "replay", cassette, "--trace", trace, *agent], cwd=scratch)
    replayed, calls = read_trace(trace), CALLS_A_TURN * turns
    last = Cassette(cassette).exchanges()[-1].request.json()["messages"]
    is_whole = len(last) == len(replayed.steps[-1].messages) == 4 * turns
    if not (is_whole and replayed.run.isolated and replayed.summary.sources == {"recorded": calls}):
        raise SystemExit(f"the conversation of {turns} turns was not stored and replayed whole")
    email = json.loads(workload.order(workload.FIRST))["customer"]["email"]
    if any(email in path.read_text() for path in (cassette, trace)):
        raise SystemExit("the conversation was not sanitized")
    return cassette.stat().st_size / 1000, trace.stat().st_size / 1000, recording_s, replay_s


def conversation(bench, turns=20):
    with model_and_shop() as origin:
        short, long = (costs(bench.scratch, origin, count) for count in (turns, 10 * turns))
    measures = ("cassette", " KB"), ("trace", " KB"), ("`record`", " s"), ("`replay`", " s")
    for (name, unit), ours, theirs in zip(measures, long, short, strict=True):
        measure = f"{name} of a conversation of {10 * turns} turns, against {turns}"
        bench.row(measure, ours, theirs, unit, under=13)


PARTS = {"conversation": conversation}
