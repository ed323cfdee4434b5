"""Recording beside mitmdump."""

from benchmarks.peers.bench import TOOLTAPE
from benchmarks.peers.harness import serving


def recording(bench, count=10_000):
    commands = (
        [TOOLTAPE, "record", bench.scratch / "new.jsonl", "--port", "{port}"],
        [*bench.mitmdump, "-w", bench.scratch / "new.flows"],
    )
    own, mitm = (serving(command, bench.scratch, bench.origin) for command in commands)
    with own as ours, mitm as theirs:
        rates = bench.rates((ours, count), (theirs, count))
    bench.row("recording, against `mitmdump -w`", *rates, "/s", least=0.6)


PARTS = {"recording": recording}
