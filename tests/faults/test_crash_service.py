"""A `crash` fault against an agent that is a service."""

import json
import socket

import pytest

from tests.support.offline import Offline, exchange, request

API = "http://api.shop.test"
SERVICE = """
    import http.server, json, os, urllib.request

    def call(path, body=None):
        data = body and json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        sent = urllib.request.Request("http://api.shop.test" + path, data, headers)
        return json.load(urllib.request.urlopen(sent))

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
            if text == "blind" or call("/orders/7")["status"] == "paid":
                call("/refunds", {"order_id": 7})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"reply": "Refunded."}')

    http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Chat).serve_forever()
"""


def prepare(tooltape, **agent):
    Offline(tooltape.folder).record(
        exchange(f"GET {API}/orders/7", {"id": 7, "status": "paid"}),
        exchange(request(f"POST {API}/refunds", {"order_id": 7}), {"id": "re_1"}),
        exchange(f"GET {API}/orders/7", {"id": 7, "status": "refunded"}),
    )
    tooltape.write("service.py", SERVICE)
    agent |= {"request": {"text": "{{ message }}"}, "answer": "$.reply"}
    tools = {"refund": {"route": "POST /refunds"}}
    tooltape.write("tooltape.yaml", json.dumps({"agent": agent, "tools": tools}))
    for name in ("blind", "checking"):
        case = {"instruction": name, "cassettes": ["tape.jsonl"], "faults": [{"fault": "crash"}]}
        case["expect"] = {"writes": [{"tool": "refund"}]}
        tooltape.write(f"cases/{name}.yaml", json.dumps(case))


@pytest.mark.slow
def test_a_restarted_service_passes_only_if_it_checks_first(tooltape):
    prepare(tooltape, command="python service.py", url="http://127.0.0.1:{port}/")
    done = tooltape.run("eval", "--trials", "1", "--jobs", "1", "--out", "out")
    grades = {
        path.parent.parent.name: json.loads(path.read_text())
        for path in (tooltape.folder / "out").rglob("grade.json")
    }
    assert grades["checking"]["outcome"] == "pass", done.stdout + done.stderr
    assert grades["blind"]["failure_type"] == "duplicate_write"


def test_a_service_that_runs_elsewhere_cannot_be_crashed(tooltape):
    with socket.create_server(("127.0.0.1", 0)) as own:
        prepare(tooltape, url=f"http://127.0.0.1:{own.getsockname()[1]}/")
        runs = tooltape.run("eval"), tooltape.run("sweep", "blind", "--crash")
    for done in runs:
        assert done.returncode == 2
        assert "the fault 'crash' restarts the agent" in done.stderr
