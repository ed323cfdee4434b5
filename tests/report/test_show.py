import re
import subprocess

import pytest
from rich.cells import cell_len

from tests.support.cli import REPOSITORY
from tests.support.offline import exchange, request

SAMPLES = REPOSITORY / "tests/samples/v1"
NOTE = "[bold]:smile: 退款\x1b[2J\x9b\u202e"
SHOWN = r"[bold]:smile: 退款\u001b[2J\x9b\u202e"
TERMINAL = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}


@pytest.fixture(autouse=True)
def tape(offline):
    offline.record(exchange(request("POST /refunds", {"note": NOTE}), {"text": "word " * 50}))


@pytest.mark.parametrize("env", [{}, {"LC_ALL": "C"}])
def test_in_a_pipe_a_call_is_one_line_of_plain_text(tooltape, env):
    title, _, row = tooltape.run("show", "tape.jsonl", env=env).stdout.splitlines()
    assert title == "tape.jsonl: 1 exchange, 0 stand-ins"
    cells = ["0", "POST api.shop.test/refunds", "write", "200", f'note="{SHOWN}"']
    assert re.split("  +", row)[:5] == cells


def test_an_ascii_terminal_gets_escapes(tooltape):
    shown = tooltape.run("show", "tape.jsonl", env={"PYTHONIOENCODING": "ascii", **TERMINAL})
    assert r"\u9000\u6b3e" in shown.stdout


def test_it_fits_80_columns_with_names_unbroken(tooltape):
    shown = tooltape.run("show", "tape.jsonl", env=TERMINAL).stdout
    plain = re.sub(r"\x1b\[[0-9;]*m", "", shown)
    assert max(map(cell_len, plain.splitlines())) <= 80
    assert SHOWN in plain
    assert "POST api.shop.test/refunds" in plain
    assert "\x1b" not in plain


def test_a_reader_that_leaves_causes_no_noise(tooltape, offline):
    offline.record(*(exchange(f"GET /orders/{n}", {}) for n in range(300)), name="long.jsonl")
    with tooltape.start("show", "long.jsonl", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_a_trace_shows_the_double_refund_and_the_miss(tooltape):
    shown = tooltape.run("show", SAMPLES / "trace.jsonl").stdout
    assert len(re.findall(r"(?m)^\d +refund .* committed +order_id=1042 amount=4200$", shown)) == 2
    assert "3 writes held back from the API; the ledger shows 2 committed" in shown
    assert re.search(r"(?m)^1 duplicate write: step \d repeats step \d$", shown)
    assert "7 calls: 4 recorded, 2 replaced by a fault, 1 missed" in shown
    assert "amount: sent 1, recorded 4200" in shown


def test_a_profile_that_never_fired_is_named(tooltape, plain_api):
    tooltape.write("typo.yaml", "rules: [{tool: refnud, fault: timeout}]")
    with tooltape.replay("--faults", "typo.yaml") as proxy:
        proxy.http.post(f"{plain_api.url}/refunds", json={"note": NOTE})
    assert "names no known tool" in proxy.stderr
    assert SHOWN in proxy.stderr
