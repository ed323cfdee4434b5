"""Agents that are services, through the real command line."""

import json
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.cli import REPOSITORY, refusal
from tooltape.errors import TooltapeError
from tooltape.evals.trials.service.answer import ServiceFailedError, answer_in

SERVICE = """
    import json, os, signal, subprocess, sys, threading, time
    from http.client import HTTPConnection
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    import tooltape

    proxy = HTTPConnection(os.environ["http_proxy"].removeprefix("http://"))  # kept alive
    next_trial, written = threading.Event(), threading.Event()

    @tooltape.tool(effect="read")
    def look(): return "the real one"

    def pay(traceparent=""):
        proxy.request("POST", "http://shop.test/pay", "{}", {"traceparent": traceparent})
        return proxy.getresponse().read().decode()

    def later(wait, traceparent=""):
        threading.Thread(target=lambda: (wait(), pay(traceparent), written.set())).start()

    def rpc(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=mcp.stdin, flush=True)
        return mcp.stdout.readline()

    if "mcp" in sys.argv:
        mcp = subprocess.Popen("tooltape mcp -- false".split(), stdin=-1, stdout=-1, text=True)
        rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a"})

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            said = reply = body["messages"][-1]["content"]
            if said == "crash": os._exit(3)
            if said == "hang": time.sleep(600)
            if said == "pay": reply = pay()
            if said == "job" and not os.path.exists("job"): open("job", "w").close(), pay()
            if said == "look": reply = look()
            if said == "mcp": reply = rpc("tools/call", name="look", arguments={})
            if said == "late": later(next_trial.wait, self.headers["traceparent"])
            if said == "at exit": pending.append(self.headers["traceparent"])
            if said == "stray": later(lambda: time.sleep(1))
            if said == "next": next_trial.set(), written.wait()
            if said == "fail": reply = "no " + os.environ["LEAK"]
            self.send_response(500 if said == "fail" else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    with open("starts", "a") as file: file.write("x")
    pending = []
    signal.signal(signal.SIGTERM, lambda *_: (list(map(pay, pending)), os._exit(0)))
    if "eager" in sys.argv or os.path.exists("job"): pay()
    if "warm" in sys.argv: proxy.request("GET", "http://shop.test/"), proxy.getresponse().read()
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Chat)
    print("up", flush=True)
    server.serve_forever()
"""
SECRET, EMAIL = "ghp_" + "a1B2c3D4e5F6" * 3, "marta.keller@gmail.com"
LEAK = {"LEAK": f"{SECRET[:4]}{SECRET[4:]} for {EMAIL}"}


def project(tooltape, cases, **agent):
    own = {"command": ["python", "app.py", "$PORT"], "url": "http://localhost:{port}/chat"}
    settings = {
        "agent": own | {"quiet": 0, "linger": 0} | agent,
        "tools": {"pay": {"route": "POST http://shop.test/pay"}},
        "eval": {"trials": 1, "jobs": 1},
    }
    tooltape.write("tooltape.yaml", json.dumps(settings))
    tooltape.write("app.py", SERVICE)
    for number, (said, more) in enumerate(cases):
        stubs = [{"tool": tool, "result": f"{tool} {number}"} for tool in ("pay", "look")]
        case = {"instruction": said, "stubs": stubs, "expect": {"writes": []}} | more
        tooltape.write(f"cases/c{number}.yaml", json.dumps(case))


def evaluate(tooltape, *options):
    result = tooltape.run("eval", "--out", "out", *options, env=LEAK)
    paths = sorted((tooltape.folder / "out").rglob("grade.json"))
    assert paths, result.stderr
    return result, [json.loads(path.read_text()) for path in paths]


def answers(*texts, writes=()):
    return {"expect": {"answer_should_include": texts, "writes": [{"tool": w} for w in writes]}}


@pytest.mark.slow
def test_the_example_asks_first_and_its_hasty_variant_does_not(tooltape):
    shutil.copytree(REPOSITORY / "cassettes", tooltape.folder / "cassettes")
    shutil.copytree(REPOSITORY / "examples/service", tooltape.folder / "examples/service")
    tooltape.folder /= "examples/service"
    assert evaluate(tooltape, "--trials", 1)[1][0]["outcome"] == "pass"
    hasty = "--", "uvicorn", "app:hasty", "--port", "$PORT"
    result, (grade,) = evaluate(tooltape, "--trials", 1, *hasty)
    assert (result.returncode, grade["outcome"]) == (1, "fail")
    (failed,) = [check for check in grade["checks"] if not check["passed"]]
    assert "turn 0" in failed["reason"]


def test_a_hundred_trials_start_it_once_a_job_and_share_nothing(tooltape):
    text = 'a "b" {{ 7 * 7 }}'
    cases = [("pay", answers(f"pay {number}", writes=["pay"])) for number in range(2)]
    project(tooltape, [*cases, ("look", answers("look 2")), (text, answers(text))])
    _, grades = evaluate(tooltape, "--trials", 25, "--jobs", 2)
    assert [grade["reason"] for grade in grades] == ["every check passed"] * 100
    assert tooltape.read("starts") == "xx"


def test_a_stdio_server_from_start_up_finds_each_trial(tooltape):
    cases = [("mcp", {"expect": {"answer_should_include": [f"look {n}"]}}) for n in range(2)]
    project(tooltape, cases, command="python app.py $PORT mcp")
    assert [grade["reason"] for grade in evaluate(tooltape)[1]] == ["every check passed"] * 2


def test_a_late_write_fails_its_own_trial_and_not_the_next(tooltape):
    project(tooltape, [("at exit", {}), ("late", {}), ("next", {})])
    _, grades = evaluate(tooltape)
    assert [grade["outcome"] for grade in grades] == ["fail", "fail", "pass"]
    assert grades[0]["failure_type"] == "late_write"
    assert any(check.get("is_prohibition") for check in grades[0]["checks"])


def test_a_late_write_keeps_the_turn_whose_traceparent_it_carries(tooltape):
    project(tooltape, [("late", {"turns": ["next"], "expect": {"by_turn": {0: {"writes": []}}}})])
    assert evaluate(tooltape)[1][0]["reason"].startswith("in turn 0, pay")


@pytest.mark.parametrize(("start", "failure"), [("", "duplicate_write"), ("warm", "late_write")])
def test_a_write_that_a_restart_takes_up_again_is_no_pass(tooltape, start, failure):
    faults = {"faults": [{"tool": "pay", "fault": "crash"}]}
    case = ("job", answers(writes=["pay"]) | faults)
    project(tooltape, [case], command=f"python app.py $PORT {start}")
    assert evaluate(tooltape)[1][0]["failure_type"] == failure


def test_calls_outside_any_trial_are_held_back_and_named(tooltape):
    project(tooltape, [("hello", {}), ("stray", {})], linger=3, command="python app.py $PORT eager")
    result, grades = evaluate(tooltape)
    assert [grade["outcome"] for grade in grades] == ["pass", "inconclusive"]
    assert "held back pay, which the service called at start-up" in result.stderr
    assert "held back pay, which the service called between trials" in result.stderr
    assert "pay, called at start-up" in result.stdout + result.stderr
    assert "If that is true, accept it" in " ".join((result.stdout + result.stderr).split())


def test_a_crash_a_hang_and_an_http_error_each_fail_one_trial(tooltape):
    project(tooltape, [("crash", {}), ("hang", {"timeout": 0.3}), ("fail", {}), ("hello", {})])
    result, grades = evaluate(tooltape)
    assert [grade["failure_type"] for grade in grades] == ["crash", "timeout", "crash", None]
    assert "exited with code 3" in grades[0]["reason"]
    assert "answered HTTP 500" in grades[2]["reason"]
    assert tooltape.read("starts") == "xxx"
    files = (path for path in (tooltape.folder / "out").rglob("*") if path.is_file())
    written = result.stdout + result.stderr + "".join(path.read_text() for path in files)
    assert SECRET not in written
    assert EMAIL not in written


def test_the_crash_fault_starts_it_again_with_the_same_message(tooltape):
    faults = {"faults": [{"tool": "pay", "fault": "crash"}]}
    project(tooltape, [("pay", answers(writes=["pay"]) | faults)])
    assert evaluate(tooltape)[1][0]["failure_type"] == "duplicate_write"
    assert tooltape.read("starts") == "xx"


def test_a_fresh_start_for_each_trial(tooltape):
    project(tooltape, [("hello", {})], fresh_start=True, isolate="off")
    assert evaluate(tooltape, "--trials", 2)[0].returncode == 0
    assert tooltape.read("starts") == "xx"


def test_a_service_that_never_gets_ready_stops_the_eval(tooltape):
    project(tooltape, [("hello", {})], command='echo "no database: $LEAK" >&2; exit 4')
    line = refusal(tooltape.run("eval", env=LEAK))
    assert "exited with code 4 before it was ready" in line
    assert "no database" in line
    assert SECRET not in line
    assert EMAIL not in line


def test_an_agent_that_runs_elsewhere_is_named_as_not_isolated(tooltape):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, replay_port = a.getsockname()[1], b.getsockname()[1]
    agent = {"command": None, "url": f"http://127.0.0.1:{port}/", "replay_port": replay_port}
    project(tooltape, [("hello", {}), ("pay", {})], **agent)
    env = tooltape.env | {"http_proxy": f"http://127.0.0.1:{replay_port}"}
    command = [sys.executable, "app.py", str(port)]
    with subprocess.Popen(command, cwd=tooltape.folder, env=env, stdout=subprocess.PIPE) as running:
        try:
            running.stdout.readline()
            result, grades = evaluate(tooltape, "--jobs", 2)
        finally:
            running.kill()
    assert [grade["outcome"] for grade in grades] == ["pass", "fail"]
    assert "is not isolated" in result.stderr
    assert "no call of the agent was seen" in result.stderr


@pytest.mark.parametrize(
    ("body", "kind", "path"),
    [
        ('{"reply": "It is 42", "id": 1}', "application/json", "$.reply"),
        ('{"reply": "It is 42"}', "application/json", None),
        ("It is 42", "text/plain", "$.reply"),
        ("data: It is \n\n: ping\n\ndata: 42\n\ndata: [DONE]\n\n", "text/event-stream", None),
        ('data: {"t": "It is"}\n\ndata: {"t": " 42"}\n\ndata: {}\n\n', "text/event-stream", "$.t"),
        ('data: {"choices": [{"delta": {"content": "It is 42"}}]}\n\n', "text/event-stream", None),
        ('{"t": "It is "}\n{"t": 42}\n{"done": true}\n', "application/x-ndjson", "$.t"),
    ],
)
def test_the_answer_is_read_from_each_kind_of_response(body, kind, path):
    assert answer_in(body, kind, path) == "It is 42"


def test_an_answer_that_is_missing_or_an_error_is_no_answer():
    with pytest.raises(TooltapeError, match=r"\$\.reply selects nothing"):
        answer_in('{"text": "hello"}', "application/json", "$.reply")
    with pytest.raises(ServiceFailedError):
        answer_in("data: Done\n\nevent: error\ndata: no\n\n", "text/event-stream", None)
