"""The recorder as a service: probe, metrics, the bound on headers, and SIGTERM."""

import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.docs.test_blocks import check_program
from tests.support.api import wait_until
from tests.support.cli import REPOSITORY

TOKEN = "-".join(["open", "sesame", "0123456789"])


def direct(recorder, path, method="GET", **options):
    return httpx.request(method, f"{recorder.url}/_tooltape/{path}", trust_env=False, **options)


def figures(page):
    families = text_string_to_metric_families(page.text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def refuses_connections(recorder):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", recorder.port)) != 0


def test_probes_and_scrapes_reach_neither_the_api_nor_the_cassette(tooltape, plain_api):
    plain_api.routes["*"] = {"email": "ana.reyes@mail.test"}
    with tooltape.record("--reverse", plain_api.url) as recorder:
        assert direct(recorder, "health?probe=1").json() == {"status": "ok", "dropped_exchanges": 0}
        assert direct(recorder, "health", "HEAD").status_code == 200
        assert direct(recorder, "metrics", "POST", json={}).status_code == 405
        assert recorder.http.get(f"{recorder.url}/_tooltape/health").status_code == 200
        assert plain_api.connections == 0
        recorder.http.get(f"{plain_api.url}/_tooltape/health")  # the API's own path
        page = direct(recorder, "metrics")
    assert figures(page)["tooltape_exchanges_total", "complete"] == 1
    assert figures(page)["tooltape_replaced_values_total", "email"] == 1
    assert len(tooltape.exchanges()) == len(plain_api.seen) == 1


def test_a_probe_needs_no_token_and_a_scrape_does(tooltape, plain_api):
    with tooltape.record("--reverse", plain_api.url, env={"TOOLTAPE_TOKEN": TOKEN}) as recorder:
        assert direct(recorder, "health").status_code == 200
        assert direct(recorder, "metrics").status_code == 401
        assert direct(recorder, "metrics", headers={"Authorization": "Bearer x"}).status_code == 401
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        assert direct(recorder, "root/orders", headers=bearer).status_code == 401
        assert recorder.http.get(f"{plain_api.url}/_tooltape/health").status_code == 407
        page = direct(recorder, "metrics", headers=bearer)
    assert figures(page)["tooltape_turned_away_total",] == 4
    assert plain_api.connections == 0


def test_a_duplicate_write_moves_the_figure_that_the_alert_watches(tooltape, plain_api):
    plain_api.routes["*"] = {"status": "refunded"}
    flagged = ("tooltape_flagged_runs_total", "duplicate_write")
    with tooltape.record("--idle-seconds", "0.3", cassette="runs/") as recorder:
        assert figures(direct(recorder, "metrics"))[flagged] == 0
        for _ in range(2):
            run = {"X-Tooltape-Run": "ana.reyes@mail.test"}
            recorder.http.post(f"{plain_api.url}/refunds", json={"order": 7}, headers=run)
        wait_until(lambda: figures(direct(recorder, "metrics"))[flagged] == 1)
        page = direct(recorder, "metrics").text
    assert "reyes" not in page
    for rule in yaml.safe_load((REPOSITORY / "deploy/alerts.yaml").read_bytes())["groups"][0][
        "rules"
    ]:
        assert all(name in page for name in re.findall(r"tooltape_\w+", rule["expr"]))


@pytest.mark.parametrize("to_store", [False, True], ids=["folder", "store"])
def test_a_run_that_is_flagged_at_a_stop_is_told_after_the_start(tooltape, plain_api, to_store):
    plain_api.routes["*"] = {"status": "refunded"}
    place = f"file://{tooltape.folder}/store/" if to_store else "runs/"
    latest, began = ("tooltape_last_flag_timestamp_seconds", "duplicate_write"), time.time()
    with tooltape.record(cassette=place) as recorder:
        for _ in range(2):
            recorder.http.post(f"{plain_api.url}/refunds", json={"order": 7})
        assert figures(direct(recorder, "metrics"))[latest] == 0
    with tooltape.record(cassette=place) as recorder:
        wait_until(lambda: figures(direct(recorder, "metrics"))[latest] > began)


def test_a_head_that_never_ends_is_refused_and_the_recorder_goes_on(tooltape, plain_api):
    def endless(call):
        call.wfile.write(b"HTTP/1.1 200 OK\r\n" + b"X: y\r\n" * 2**19)
        call.rfile.read()

    plain_api.routes = {"GET /endless": endless, "GET /": {}}
    with tooltape.record() as recorder:
        with socket.create_connection(("127.0.0.1", recorder.port)) as line:
            line.sendall(f"GET {plain_api.url}/ HTTP/1.1\r\nX: ".encode().ljust(2**20 + 1, b"a"))
            assert b" 431 " in line.recv(4096)
        assert plain_api.connections == 0
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            recorder.http.get(f"{plain_api.url}/endless")
        assert recorder.http.get(plain_api.url).status_code == 200
    assert "1 exchange not recorded: its headers were over 1 MiB" in recorder.stderr
    assert [line.get("ending") for line in tooltape.exchanges()] == ["reset", None]


@pytest.mark.parametrize("options", [(), ("--exclude-host", "127.0.0.1")], ids=["kept", "excluded"])
def test_sigterm_lets_a_call_in_flight_finish(tooltape, plain_api, options):
    may_answer, long = threading.Event(), {"items": ["x" * 100] * 30_000}
    plain_api.routes["*"] = lambda _: may_answer.wait(20) and long
    with tooltape.record(*options) as recorder, ThreadPoolExecutor() as pool:
        answer = pool.submit(recorder.http.get, plain_api.url, timeout=30)
        wait_until(lambda: plain_api.seen)
        recorder.process.send_signal(signal.SIGTERM)
        wait_until(lambda: refuses_connections(recorder))
        may_answer.set()
        assert answer.result().json() == long
        assert recorder.process.wait(20) == 0
    if not options:
        assert [line["response"]["json"] for line in tooltape.exchanges()] == [long]


def test_sigterm_lets_a_running_function_tool_call_its_api(tooltape, plain_api):
    plain_api.routes["*"] = {"id": "re_1"}
    source = f"""
        import urllib.request, tooltape

        @tooltape.tool
        def refund():
            input("running\\n")
            return urllib.request.urlopen("{plain_api.url}/refunds", b"").status

        print(refund())
    """
    command = [sys.executable, tooltape.write("agent.py", source)]
    with tooltape.record() as recorder:
        env = tooltape.env | dict.fromkeys(("TOOLTAPE_URL", "http_proxy"), recorder.url)
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(command, env=env | {"TOOLTAPE_MODE": "record"}, **pipes) as agent:
            agent.stdout.readline()
            recorder.process.send_signal(signal.SIGTERM)
            wait_until(lambda: direct(recorder, "health").status_code == 503)
            assert agent.communicate(b"\n")[0] == b"200\n"
        assert recorder.process.wait(20) == 0


@pytest.mark.parametrize("seconds", [0.2, 600], ids=["deadline", "second signal"])
def test_a_call_that_hangs_does_not_keep_the_recorder(tooltape, plain_api, seconds):
    tooltape.write("tooltape.yaml", f"record: {{drain_seconds: {seconds}}}")
    plain_api.routes["*"] = lambda call: call.rfile.read() and None
    with tooltape.record() as recorder, ThreadPoolExecutor() as pool:
        answer = pool.submit(recorder.http.get, plain_api.url, timeout=30)
        wait_until(lambda: plain_api.seen)
        recorder.process.send_signal(signal.SIGTERM)
        wait_until(lambda: refuses_connections(recorder))
        if seconds > 1:
            recorder.process.send_signal(signal.SIGTERM)
        assert recorder.process.wait(20) == 0
        assert isinstance(answer.exception(), httpx.TransportError)
    assert [line["ending"] for line in tooltape.exchanges()] == ["silence"]


def test_the_image_and_the_manifest_give_commands_that_parse():
    default = (REPOSITORY / "deploy/Dockerfile").read_text().rpartition("\nCMD ")[2]
    check_program(["tooltape", *yaml.safe_load(default)])
    manifest = yaml.safe_load((REPOSITORY / "deploy/sidecar.yaml").read_bytes())
    check_program(["tooltape", *manifest["spec"]["template"]["spec"]["initContainers"][0]["args"]])
