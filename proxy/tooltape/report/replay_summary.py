"""The closing summary of `replay`."""

from collections.abc import Iterator

from tooltape.report import summary
from tooltape.report.idle_paths import describe_idle_paths
from tooltape.report.record_summary import describe_counts
from tooltape.report.unused_recordings import describe_unused
from tooltape.text import counted
from tooltape.trace.caveats import by_kind, caveats_of, counted_kind, settings_line
from tooltape.transports.replayer.server import Replayer


def describe_replay(replayer: Replayer) -> Iterator[str]:
    session, trace = replayer.session, replayer.session.trace
    if trace.summary.calls or session.internal_errors:
        yield from summary.describe_run(trace.summary, trace.duplicates)
        yield from session.schedule.idle_rules(session.cassette_set.known_tools)
        yield from describe_unused(session.cassette_set.index, session.run.chooser.played)
    elif not session.refused and not replayer.failed_handshakes:
        yield from summary.NO_TRAFFIC
    yield from summary.describe_misses(trace.misses, trace.summary.sources.get("miss", 0))
    yield from describe_idle_paths(session.path_use, [session.cassette_set])
    assumptions = by_kind(caveats_of(list(trace.assumed.values()))).get("assumption", [])
    for caveat in assumptions:
        yield f"assumed of {caveat.tool}: {caveat.assumed}"
    if assumptions:
        yield f"if that holds, say so in tooltape.yaml: {settings_line(assumptions)}"
    for reason, number in session.refused.items():
        yield f"{counted(number, 'request')} refused: {reason}"
    for address, number in session.connections.items():
        yield f"{counted_kind('unseen_connection', number)}: {address}"
    yield from replayer.gateway.failures
    yield from summary.describe_handshakes(replayer.failed_handshakes)
    if trace.path:
        yield f"trace: {trace.path}"
    if added := session.additions:
        if number := added.tally.endings.total():
            yield f"added {counted(number, 'exchange')} to {added.path}"
        yield from describe_counts(added.tally)
    if session.options.isolated and trace.summary.exit_code and not trace.misses:
        yield "the agent had no network but tooltape; for more, see `sandbox` or --no-isolate"
