"""The closing summaries of `record` and `import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape.report import summary
from tooltape.sanitize.unread import WORDING
from tooltape.session.record import RecordCounts, RecordSession
from tooltape.text import breakdown, counted

if TYPE_CHECKING:  # `replay` needs neither mitmproxy nor the importers
    from tooltape.production.run_folder import RunFolder
    from tooltape.transports.file_import import ImportResult
    from tooltape.transports.recorder.server import Recorder

_ENDINGS = {
    "late": "answered after the client gave up",
    "reset": "dropped by the API",
    "silence": "left by the client",
    "unreachable": "never reached the API",
}


def describe_counts(tally: RecordCounts) -> Iterator[str]:
    troubles = {phrase: tally.endings[ending] for ending, phrase in _ENDINGS.items()}
    yield from (f"  {number:,} {phrase}" for phrase, number in troubles.items() if number)
    if replaced := {kind: n for kind, n in tally.replaced.items() if kind != "cursor"}:
        yield f"  values replaced: {breakdown(replaced)}"
    for reason, number in tally.unread.items():
        yield f"  {counted(number, *WORDING[reason])} not inspected"
    if tally.blocked:
        writes = counted(tally.blocked.total(), "write")
        yield f"{writes} held back by --block-writes: {breakdown(tally.blocked)}"
    for reason, number in tally.dropped.items():
        yield f"{counted(number, 'exchange')} not recorded: {reason}"
    yield from summary.describe_bugs(tally.internal_errors)


def describe_import(result: "ImportResult", output: Path) -> Iterator[str]:
    exchanges = counted(result.tally.endings.total(), "exchange")
    yield f"imported {exchanges} from a {result.format} into {result.saved}"
    yield from describe_counts(result.tally)
    yield from (f"{counted(n, 'exchange')} skipped: {why}" for why, n in result.skipped.items())
    if result.saved != output:
        yield f"this import is incomplete, so {output} stays as it was"
    if result.mixes_keys:
        yield "it was recorded under another key; replay the new values by their stand-ins"


def describe_recording(
    store: "RecordSession | RunFolder", recorder: "Recorder", code: int | None
) -> Iterator[str]:
    tally, capture = store.tally, recorder.capture_addon
    yield from _of_cassette(store, code) if isinstance(store, RecordSession) else _of_folder(store)
    if excluded := recorder.routing.excluded:
        yield f"{counted(excluded, 'request or tunnel', 'requests or tunnels')} to excluded hosts"
    if strangers := recorder.auth.turned_away:
        yield f"{counted(strangers, 'request')} turned away for want of the token"
    if capture.refused_tunnels:
        tunnels = counted(capture.refused_tunnels, "tunnel")
        yield f"the upstream proxy refused {tunnels}; check the login in TOOLTAPE_UPSTREAM_PROXY"
    for origin in capture.unverified:
        yield f"the certificate of {origin} failed verification; see --upstream-ca FILE"
    for host in capture.wanting_certificates:
        setting = "give one that it accepts in record.client_certificates"
        yield f"{host} broke off TLS as if it wants a client certificate; {setting}"
    yield from summary.describe_handshakes(capture.failed_handshakes)
    seen = tally.endings or tally.blocked or tally.dropped or capture.failed_handshakes
    unsampled = not isinstance(store, RecordSession) and store.runs["unsampled"]
    if not (seen or excluded or strangers or unsampled):
        yield from summary.NO_TRAFFIC


def _of_cassette(session: RecordSession, code: int | None) -> Iterator[str]:
    if session.saved:
        yield f"recorded {counted(session.tally.endings.total(), 'exchange')} in {session.saved}"
    yield from describe_counts(session.tally)
    if session.unfinished:
        yield str(session.unfinished)
    elif session.saved != session.path:
        cause = f"the command exited with {code}" if code else "this recording is incomplete"
        cause = cause if session.saved else "nothing was recorded"
        yield f"{cause}, so {session.path} stays as it was"


def _of_folder(folder: "RunFolder") -> Iterator[str]:
    runs, exchanges = folder.runs, counted(folder.tally.endings.total(), "exchange")
    kept = counted(runs["kept"] + runs["unfinished"], "run")
    yield f"recorded {exchanges} of {kept} in {folder.path}/"
    yield from describe_counts(folder.tally)
    if runs["unsampled"]:
        yield f"{counted(runs['unsampled'], 'run')} left out by sampling"
    if runs["expired"]:
        yield f"{counted(runs['expired'], 'cassette')} deleted by retention"
    if runs["unfinished"]:
        cassettes = counted(runs["unfinished"], "cassette")
        yield f"{cassettes} could not be finished; the next 'tooltape record' there will"
