"""The recorder's figures for Prometheus. Every label value is one of tooltape's own words."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from tooltape.transports.recorder.background_writer import WORKER_DIED
from tooltape.transports.recorder.handover import FolderReport
from tooltape.transports.recorder.server import Recorder
from tooltape.wire.message import Ending, Response

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# A reason may name a host, so a label only tells its class.
_CAUSES = {
    "disk": ("could not be written", "could not be opened"),
    "backlog": ("fell too far behind", "storing had ended"),
    "limit": ("over the limit", "headers were over"),
    "protocol": ("HTTP/2", "than HTTP"),
    "sanitizer": ("could not be sanitized", WORKER_DIED),
}
_CHECKS = (
    "duplicate_write",
    "forbidden_call",
    "forbidden_argument",
    "loop",
    "missing_predecessor",
    "ignored_retry_after",
    "invalid_arguments",
    "incomplete",
)


def _cause(reason: str) -> str:
    return next((c for c, signs in _CAUSES.items() if any(s in reason for s in signs)), "other")


def _counter(name: str, meaning: str, value: int) -> Metric:
    return CounterMetricFamily(f"tooltape_{name}", meaning, value)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tooltape_{name}", meaning, value)


def _counters(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"tooltape_{name}", meaning, labels=[label])
    for value, number in sorted(dict(values).items()):
        family.add_metric([value], number)
    return family


class _RecorderCollector(Collector):
    """Reads the counts that the recorder keeps anyway. Series start at 0, for `increase()`."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def collect(self) -> Iterator[Metric]:
        recorder, tally = self._recorder, self._recorder.writer.tally
        endings = dict.fromkeys(get_args(Ending), 0) | recorder.capture_addon.endings
        yield _counters("exchanges", "Exchanges that went to the store.", "ending", endings)
        dropped = Counter(dict.fromkeys([*_CAUSES, "other"], 0))
        for reason, number in tally.dropped.items():
            dropped[_cause(reason)] += number
        yield _counters("dropped_exchanges", "Exchanges that are not stored.", "cause", dropped)
        yield _counters("replaced_values", "Values that got a stand-in.", "kind", tally.replaced)
        yield _counter("blocked_writes", "Writes held back.", tally.blocked.total())
        yield _counter("turned_away", "Requests without the token.", recorder.auth.turned_away)
        bugs = tally.internal_errors.total()
        yield _counter("internal_errors", "Bugs of tooltape's own.", bugs)
        yield _gauge("calls_in_flight", "Calls that await their answer.", recorder.in_flight)
        yield _gauge("backlog_bytes", "Traffic not yet stored.", recorder.writer.backlog_bytes)
        yield _gauge("backlog_seconds", "How far storing is behind.", recorder.writer.delay_s)
        unread = tally.unread.total()
        yield _counter("uninspected", "Content that the sanitizer could not read.", unread)
        yield _gauge("storing", "0 once the store worker has died.", not recorder.writer.has_died)
        if folder := recorder.writer.report.folder:
            yield from _of_folder(folder)


def _of_folder(folder: FolderReport) -> Iterator[Metric]:
    yield _counters("runs", "What became of runs.", "outcome", folder.runs)
    flagged = dict.fromkeys(_CHECKS, 0) | folder.flagged
    yield _counters("flagged_runs", "Runs that broke a prohibition.", "check", flagged)
    meaning = "When a run last broke a prohibition."
    latest = GaugeMetricFamily("tooltape_last_flag_timestamp_seconds", meaning, labels=["check"])
    for check in sorted({*_CHECKS, *flagged}):  # never a word that was read from a file
        latest.add_metric([check], folder.flagged_at.get(check, 0))
    yield latest
    yield _gauge("open_runs", "Runs that have not ended.", folder.open_runs)
    yield _gauge("finishing_runs", "Ended runs that wait to be finished.", folder.finishing)
    yield _counter("uploads", "Cassettes that the object store has taken.", folder.uploads)
    yield _counter("upload_failures", "Tries that failed.", folder.upload_failures)
    yield _gauge("uploads_waiting", "Cassettes that it does not have yet.", folder.uploads_waiting)


def metrics_page(recorder: Recorder) -> Response:
    registry = CollectorRegistry()
    registry.register(_RecorderCollector(recorder))
    ProcessCollector(registry=registry)
    if worker := recorder.writer.worker_id:
        ProcessCollector("tooltape_worker", lambda: worker, registry=registry)
    headers = (("Content-Type", _MEDIA_TYPE),)
    return Response(status=200, headers=headers, body=generate_latest(registry))
