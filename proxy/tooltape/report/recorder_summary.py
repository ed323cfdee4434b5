"""The closing summary of `record`, from the proxy's counts and its store worker's last report."""

from collections.abc import Iterator

from tooltape.report import summary
from tooltape.report.record_summary import describe_counts
from tooltape.session.record_counts import RecordCounts
from tooltape.text import counted
from tooltape.transports.recorder.handover import FolderReport, StoreReport
from tooltape.transports.recorder.server import Recorder


def describe_recording(recorder: Recorder, code: int | None) -> Iterator[str]:
    store, tally, capture = recorder.writer.report, recorder.writer.tally, recorder.capture_addon
    if recorder.writer.has_died:
        yield f"this recording is incomplete: the process that stored into {store.path} died"
        yield from describe_counts(tally)
        yield "what it had stored stays partial; the next 'tooltape record' there will finish it"
    elif store.folder:
        yield from _of_folder(store.path, store.folder, tally)
    else:
        yield from _of_cassette(store, tally, code)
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
    seen = capture.endings or tally.blocked or tally.dropped or capture.failed_handshakes
    if not (seen or excluded or strangers or recorder.writer.has_died):
        yield from summary.NO_TRAFFIC
    yield from store.closing_lines


def _of_cassette(store: StoreReport, tally: RecordCounts, code: int | None) -> Iterator[str]:
    if store.saved:
        yield f"recorded {counted(tally.endings.total(), 'exchange')} in {store.saved}"
    yield from describe_counts(tally)
    if not store.is_unfinished and str(store.saved or "") != store.path:
        cause = f"the command exited with {code}" if code else "this recording is incomplete"
        cause = cause if store.saved else "nothing was recorded"
        yield f"{cause}, so {store.path} stays as it was"


def _of_folder(path: str, folder: FolderReport, tally: RecordCounts) -> Iterator[str]:
    runs, exchanges = folder.runs, counted(tally.endings.total(), "exchange")
    yield f"recorded {exchanges} of {counted(runs['kept'] + runs['unfinished'], 'run')} in {path}/"
    yield from describe_counts(tally)
    if runs["unsampled"]:
        yield f"{counted(runs['unsampled'], 'run')} left out by sampling"
    if runs["expired"]:
        yield f"{counted(runs['expired'], 'cassette')} deleted by retention"
    if runs["unfinished"]:
        cassettes = counted(runs["unfinished"], "cassette")
        yield f"{cassettes} could not be finished; the next 'tooltape record' there will"
