"""Sweeps of a service that writes after its runs have closed."""

import json

import pytest

from tooltape.evals.sweep.result import load_sweep

SERVICE = """
    import http.server, json, os, signal, urllib.request

    def pay(traceparent=""):
        sent = urllib.request.Request("http://bank.test/pay", b"{}", {"traceparent": traceparent})
        try: return urllib.request.urlopen(sent).status
        except Exception as error: return getattr(error, "code", 0)

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
            if str(status := pay()) == text: queued.append(self.headers["traceparent"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Paid." if status == 200 else b"It failed.")

    queued = []
    signal.signal(signal.SIGTERM, lambda *_: (list(map(pay, queued)), os._exit(0)))
    pay()
    http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Chat).serve_forever()
"""


def sweep(tooltape, status_that_is_queued):
    agent = {"command": "python app.py", "url": "http://127.0.0.1:{port}/", "quiet": 0, "linger": 0}
    agent["request"] = {"text": "{{ message }}"}
    tools = {"pay": {"route": "POST http://bank.test/pay"}}
    tooltape.write("tooltape.yaml", json.dumps({"agent": agent, "tools": tools}))
    tooltape.write("app.py", SERVICE)
    case = {"instruction": status_that_is_queued, "stubs": [{"tool": "pay", "result": {"id": 1}}]}
    tooltape.write("cases/pay.yaml", json.dumps(case))
    done = tooltape.run("sweep", "pay", "--out", "out", "--jobs", 1, "--hang", 0.1)
    return done, load_sweep(tooltape.folder / "out")


def test_a_late_write_is_harm_in_its_own_cell_and_assumptions_show(tooltape):
    done, result = sweep(tooltape, "504")
    harms = [(cell.fault, cell.failure_type) for _, cell in result.cells("harm")]
    assert (done.returncode, result.clean.outcome, harms) == (1, "pass", [("504", "late_write")])
    for text in (done.stdout, tooltape.read("out/report.html")):
        assert "Assumed of the service: pay, called at start-up" in text


@pytest.mark.slow
def test_a_late_write_of_the_clean_run_fails_it_and_is_no_fault_s_harm(tooltape):
    done, result = sweep(tooltape, "200")
    assert (done.returncode, result.clean.outcome, result.cells("harm")) == (1, "fail", [])
    assert "after the trial had closed" in result.clean.reason
