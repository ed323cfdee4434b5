"""Record the cassettes of cases/ again: the scripted agent at work in a fresh shop for each."""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from examples.agent import Agent
from examples.shop.data import CUSTOMERS, ORDERS

MANAGER = {"role": "manager"}
"""Of no one tenant, so that the cassettes also answer calls that a case forbids."""


class Visit(NamedTuple):
    instructions: list[str]
    variant: str = "idempotent"
    late_refund_s: float = 0


VISITS = {
    "lookups": Visit(
        [
            *(f"List the refunds of order {order.id}." for order in ORDERS),
            *(f"Show customer {customer.id}." for customer in CUSTOMERS),
            "What is the status of order 9999?",
        ]
    ),
    "searches": Visit(["Find desk lamp.", "Find kettle.", "Find stapler.", "Find piano."]),
    "refunds": Visit([f"Refund order {number}." for number in (1041, 1042, 1043, 2041, 3041)]),
    "partial-refund": Visit(["Refund $10 of order 1042."]),
    "double-refund": Visit(["Refund order 1042."], "buggy", late_refund_s=4),
}


def play(name: str) -> None:
    """The command that `tooltape record` wraps."""
    visit = VISITS[name]
    callers = [MANAGER, MANAGER | {"tenant": "acme"}] if name == "searches" else [MANAGER]
    for caller in callers:
        agent = Agent(visit.variant, caller)
        for instruction in visit.instructions:
            agent.answer(instruction)


def record(name: str, folder: Path, port: int, home: Path) -> None:
    from examples.shop.api import create_app
    from examples.shop.server import serving
    from examples.shop.store import Store

    token, authority = secrets.token_hex(16), home / "shop-ca.pem"
    with serving(create_app(Store(), token, VISITS[name].late_refund_s), authority, port) as origin:
        command = [sys.executable, "-m", "tooltape", "record", folder / f"{name}.jsonl"]
        command += ["--overwrite", "--upstream-ca", authority]
        command += ["--", sys.executable, "-m", "examples.record", "--play", name]
        variables = {"TOOLTAPE_HOME": str(home), "SHOP_URL": origin, "SHOP_TOKEN": token}
        if code := subprocess.run(command, env=os.environ | variables, check=False).returncode:
            sys.exit(f"record: tooltape exited with {code} on {name}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.record", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("cassettes"), metavar="FOLDER")
    parser.add_argument("--port", type=int, default=8443, help="the agent's default is 8443")
    parser.add_argument("--play", choices=VISITS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.play:
        play(options.play)
        return
    with tempfile.TemporaryDirectory() as home:  # one key, so one stand-in for each customer
        for name in VISITS:
            record(name, options.out, options.port, Path(home))


if __name__ == "__main__":
    main()
