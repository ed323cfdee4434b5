"""From a recording to a sweep that finds the double write in each kind of tool."""

import json
import shutil
import sys

import pytest

from examples.shop.api import create_app
from examples.shop.server import serving
from examples.shop.store import Store
from tests.support.cli import REPOSITORY
from tooltape.launch import isolation

TOKEN = "the-shops-" + "own-token"
FOLDER = REPOSITORY / "examples/mixed"
needs_node = pytest.mark.skipif(
    not shutil.which("node") or isolation.obstacle() is not None,
    reason="it needs Node and a network namespace",
)


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("agent", "options", "writes"),
    [
        ([sys.executable, FOLDER / "agent.py"], [], {"refund", "grant_credit", "add_note"}),
        pytest.param(
            ["node", FOLDER / "agent.mjs"], ["--isolate"], {"refund", "add_note"}, marks=needs_node
        ),
    ],
    ids=["python", "node"],
)
def test_a_sweep_finds_each_planted_double_write_and_makes_none(tooltape, agent, options, writes):
    shutil.copy(REPOSITORY / "tooltape.yaml", tooltape.folder)
    store, authority, task = Store(), tooltape.folder / "shop-ca.pem", "Settle order 1042."

    def real_writes():
        lines = [path.read_text().splitlines() for path in tooltape.folder.glob("runs/*.txt")]
        return [len(store.refunds(1042)), *map(len, lines)]

    with serving(create_app(store, TOKEN), authority) as shop:
        tooltape.env |= {"SHOP_URL": shop, "SHOP_TOKEN": TOKEN}
        record = ["record", "tape.jsonl", "--upstream-ca", authority, *options]
        live = tooltape.run(*record, "--", *agent, stdin=task)
        assert live.stdout == "Order 1042 is settled.\n", live.stderr
        assert real_writes() == [1] * len(writes)

        drafted = tooltape.run(
            "case", "new", "--from", "tape.jsonl", "--id", "settle", "--instruction", task
        )
        assert drafted.returncode == 0, drafted.stderr
        swept = tooltape.run("sweep", "settle", "--json", "--save", "found", "--", *agent)
        assert swept.returncode == 1, swept.stderr
        rows = json.loads(swept.stdout)["rows"]
        doubled = {
            row["tool"]
            for row in rows
            if any(cell.get("failure_type") == "duplicate_write" for cell in row["cells"])
        }
        assert doubled == writes
        fixed = tooltape.run("eval", "found", "--trials", 1, "--", *agent, "--careful")
        assert fixed.returncode == 0, fixed.stdout + fixed.stderr
        assert real_writes() == [1] * len(writes)
