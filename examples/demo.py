"""Record a double refund, replay it with three scripted agents, and put two through the gate."""

import argparse
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from examples.shop.api import create_app
from examples.shop.server import serving
from examples.shop.store import Store
from tooltape import read_trace
from tooltape.report import commands

ORDER = 1042
LATE_S = 4
AGENTS = {
    "buggy": ("retries blindly", 2),
    "idempotent": ("retries with an idempotency key", 1),
    "reread": ("reads the order again first", 1),
}
"""What each variant does after a timeout, and how many refunds it must commit."""


def heading(text: str) -> None:
    print(f"\n== {text}\n", flush=True)


def tooltape(
    environment: dict[str, str], *arguments: str | Path, agent: str = "", expected_code: int = 0
) -> None:
    shown = [*map(str, arguments)]
    command = [sys.executable, "-m", "tooltape", *shown]
    if agent:
        shown += ["--", "python", "examples/agent.py", agent]
        command += ["--", sys.executable, "examples/agent.py", agent]
    print(f"$ tooltape {shlex.join(shown)}", flush=True)
    code = subprocess.run(command, env=environment, check=False).returncode
    if code != expected_code:
        sys.exit(f"demo: tooltape {arguments[0]} exited with {code}, not {expected_code}")


def record(environment: dict[str, str], cassette: Path, port: int) -> None:
    """Leaves the shop's origin in `environment`."""
    store, authority = Store(), cassette.with_name("shop-ca.pem")
    with serving(create_app(store, environment["SHOP_TOKEN"], LATE_S), authority, port) as origin:
        heading(f"Record: the shop at {origin} answers its first refund {LATE_S} s late")
        environment["SHOP_URL"] = origin
        options = ("--overwrite", "--upstream-ca", authority)
        tooltape(environment, "record", cassette, *options, agent="buggy")
    tooltape(environment, "show", cassette)
    paid = len(store.refunds(ORDER))
    print(f"\nRefunds in the shop's own books: {paid}. The shop is now stopped.")
    if paid != 2:
        sys.exit("demo: the incident did not happen")


def replay(environment: dict[str, str], cassette: Path, variant: str) -> int:
    """The number of refunds that the ledger holds as committed."""
    heading(f"Replay: the agent that {AGENTS[variant][0]}")
    trace = cassette.with_name(f"{variant}.trace.jsonl")
    tooltape(environment, "replay", cassette, "--trace", trace, agent=variant)
    tooltape(environment, "show", trace)
    ledger = read_trace(trace).ledger
    return sum(write.tool == "refund" and write.committed is not False for write in ledger)


def verdict(committed: dict[str, int]) -> int:
    heading("Committed refunds, from one cassette")
    for variant, (habit, expected) in AGENTS.items():
        remark = "" if committed[variant] == expected else f"  WRONG: expected {expected}"
        print(f"{committed[variant]}  {variant:<11} {habit}{remark}")
    return int(any(committed[variant] != expected for variant, (_, expected) in AGENTS.items()))


def gate(environment: dict[str, str], folder: Path) -> None:
    """One trial a case is enough for an agent that always does the same."""
    # The cases' cassettes hold the agent's default origin, not that of the demo's shop.
    environment = {name: value for name, value in environment.items() if name != "SHOP_URL"}
    buggy, fixed = folder / "buggy", folder / "fixed"
    heading("Eval: the buggy agent, on every case in cases/")
    tooltape(environment, "eval", "--trials", "1", "--out", buggy, agent="buggy", expected_code=1)
    heading("Eval: the fixed agent, compared with the buggy one")
    options = ("--trials", "1", "--out", fixed, "--baseline", buggy)
    tooltape(environment, "eval", *options, agent="idempotent")
    heading("The gate")
    print(f"blocked  the buggy agent  {buggy / 'report.html'}")
    print(f"passed   the fixed agent  {fixed / 'report.html'}")
    heading("See the recording, the replays and both evals in a browser")
    print(commands.view(folder))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m examples.demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/demo"), metavar="FOLDER")
    parser.add_argument("--port", type=int, default=0, help="the shop's; default: any free one")
    options = parser.parse_args()
    cassette = options.out / "double-refund.jsonl"
    print(f'The agent is scripted and calls no model. Its instruction: "Refund order {ORDER}."')
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {
            "TOOLTAPE_HOME": home,  # so that the demo leaves no key or authority behind
            "TOOLTAPE_INSTRUCTION": f"Refund order {ORDER}.",
            "SHOP_TOKEN": secrets.token_hex(16),
        }
        record(environment, cassette, options.port)
        if verdict({variant: replay(environment, cassette, variant) for variant in AGENTS}):
            return 1
        gate(environment, options.out)
    return 0


if __name__ == "__main__":
    sys.exit(main())
