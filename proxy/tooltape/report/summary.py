"""What a run came to, in lines for a terminal: its calls, its misses and its troubles."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from tooltape.report.brief import brief, brief_arguments
from tooltape.report.cures import describe_cure
from tooltape.text import breakdown, counted
from tooltape.trace.repeats import Duplicates
from tooltape.trace.step import Difference, Miss, RunSummary, Source, Step
from tooltape.transports.certificates import authority_certificate

NO_TRAFFIC = (
    "no traffic reached the proxy. If the agent did call an API, it went around it:",
    "  - some clients ignore https_proxy: httpx with its own transport, bare urllib3,",
    "    fetch before Node 22.21, Java; on Linux, 'record --isolate' takes these too",
    "  - an MCP server on stdio needs 'tooltape mcp', and a function tool must be declared",
    "  - the agent, or a .env file that it loads, may set no_proxy or a proxy of its own",
    "  Point the client's proxy at $TOOLTAPE_URL, or its base URL, with --reverse URL.",
)
_SOURCES = {"handler": "from a handler", "fault": "replaced by a fault", "miss": "missed"}


def describe_run(summary: RunSummary, duplicates: Duplicates) -> Iterator[str]:
    sources = {source: summary.sources.get(source, 0) for source in get_args(Source)}
    worded = {_SOURCES.get(source, source): number for source, number in sources.items()}
    yield f"{counted(summary.calls, 'call')}: {breakdown(worded)}" if summary.calls else "0 calls"
    if summary.sources.get("approximate"):
        yield "  approximate: the nearest recording, made after other writes or for a looser match"
    yield from (f"  {count}" for count in summary.handlers or ())
    if writes := summary.writes.attempted:
        fates = f"{summary.writes.committed:,} committed"
        if summary.writes.unknown:
            fates += f", {summary.writes.unknown:,} perhaps committed"
        sent = summary.writes.sandboxed
        also = f", {sent:,} sent to a sandbox" if sent else ""
        held = counted(writes - sent, "write")
        yield f"{held} held back from the API{also}; the ledger shows {fates}"
    if duplicates.earliest:
        again, first = duplicates.earliest
        more = f", and {duplicates.count - 1:,} more" if duplicates.count > 1 else ""
        kind = "duplicate write" if duplicates.is_sure else "possible duplicate write"
        yield f"{counted(duplicates.count, kind)}: step {again} repeats step {first}{more}"
    if summary.faults:
        yield f"{counted(sum(summary.faults.values()), 'fault')}: {breakdown(summary.faults)}"
    yield from describe_bugs(summary.internal_errors or {})


def describe_bugs(internal_errors: Mapping[str, int]) -> Iterator[str]:
    for description, number in internal_errors.items():
        yield f"{counted(number, 'time')}: {description}; this is a bug in tooltape"


def describe_misses(steps: Sequence[Step], total: int) -> Iterator[str]:
    for step in steps:
        if isinstance(step.miss, Miss):
            call = f"{step.tool} {brief_arguments(step.arguments)}".rstrip()
            yield f"miss at step {step.index}: {call}"
            yield f"  {step.miss.reason}"
            for near in step.miss.nearest:
                yield f"  nearest: {near.tool} in {near.cassette}"
                yield from (f"    {_describe_difference(d)}" for d in near.differences)
            if step.miss.cure:
                yield from (f"  {line}" for line in describe_cure(step.miss.cure))
    if total > len(steps):
        yield f"and {total - len(steps):,} more; --trace FILE keeps every miss"


def _describe_difference(difference: Difference) -> str:
    sent, recorded = difference.sent, difference.recorded
    if isinstance(sent, str) and isinstance(recorded, str):
        # Long texts, such as prompts, are shown from where they part.
        alike = next(
            (i for i, (a, b) in enumerate(zip(sent, recorded, strict=False)) if a != b), None
        )
        start = (min(len(sent), len(recorded)) if alike is None else alike) - 20
        if start > 30:
            sent, recorded = f"...{sent[start:]}", f"...{recorded[start:]}"
    return f"{difference.field}: sent {brief(sent)}, recorded {brief(recorded)}"


def describe_handshakes(failed: Mapping[str, int]) -> Iterator[str]:
    for origin, number in failed.items():
        handshakes = counted(number, "TLS handshake")
        yield f"{handshakes} for {origin} failed; the client must trust {authority_certificate()}"
