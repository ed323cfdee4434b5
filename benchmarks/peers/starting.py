"""How long a command takes to start, and to end."""

import compileall
import json
import statistics
import sys
from pathlib import Path

import tooltape
from benchmarks.peers import workload
from benchmarks.peers.bench import TOOLTAPE, seconds_of

ROUNDS = 7
SETTINGS = """\
agent:
  command: python agent.py
tools:
  get_order: {route: "GET /orders/{order_id}"}
  refund: {route: "POST /refunds"}
"""


def medians(rounds, *commands, **options):
    """In ms. The commands take turns, as a machine's speed drifts. The first round is not timed."""
    # pip does this as it installs, and did it for the peers; an editable install leaves it out.
    compileall.compile_dir(Path(tooltape.__file__).parent, quiet=2)
    times = [[seconds_of(command, **options) for command in commands] for _ in range(rounds + 1)]
    return [1000 * statistics.median(some) for some in zip(*times[1:], strict=True)]


def help_page(bench):
    empty = [sys.executable, "-c", "import typer\ntyper.run(lambda: None)", "--help"]
    times = medians(15, [TOOLTAPE, "--help"], empty)
    bench.row("`--help`, against an empty Typer app's", *times, " ms", under=1.3)


def short_runs(bench):
    """The rows with a call show whether a start only puts its work off."""
    folder = bench.scratch / "start"
    folder.mkdir()
    cassette, recorded = bench.cassette(10), folder / "recorded.jsonl"
    trace, answer = folder / "trace.jsonl", folder / "answer.json"
    curl = ["curl", "--fail", "--silent", "-o", answer, f"{bench.origin}/orders/{workload.FIRST}"]

    def measure(agent, shown, calls, replay_under=None, record_under=None):
        bare, record, replay = medians(
            ROUNDS,
            [sys.executable, "-c", "import aiohttp.web"],
            [TOOLTAPE, "record", recorded, "--overwrite", "--", *agent],
            [TOOLTAPE, "replay", cassette, "--trace", trace, "--", *agent],
            cwd=folder,
        )
        assert recorded.read_text().count("/orders/") == calls
        assert [step.source for step in tooltape.read_trace(trace).steps] == ["recorded"] * calls
        name = f"`replay CASSETTE -- {shown}, against importing aiohttp.web"
        bench.row(name, replay, bare, " ms", under=replay_under)
        name = f"`record CASSETTE -- {shown}, against that replay"
        bench.row(name, record, replay, " ms", under=record_under)

    measure(["true"], "true`", 0, 2, 1.5)
    (folder / "tooltape.yaml").write_text(SETTINGS)
    measure(["true"], "true` with a settings file", 0, 2, 1.5)
    measure(curl, "curl URL` with a settings file", 1)
    assert json.loads(answer.read_text())["id"] == workload.FIRST


PARTS = {"help": help_page, "start": short_runs}
