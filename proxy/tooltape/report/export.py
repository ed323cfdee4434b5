"""Writes a cassette or a trace in another tool's format, or sends a trace to a collector."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape import jsonlines
from tooltape.convert.exporters import FORMATS, Export, export_cassette, finished_cassette, vcr
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.results import store
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.files import write_file
from tooltape.session.expiries.lasting import prolong
from tooltape.text import counted, say
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings
from tooltape.trace.reader import Trace, read_trace
from tooltape.trace.transcript import TrialTexts, transcript
from tooltape.wire import jsontext

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan


def export_file(file: Path, format_name: str, output: Path) -> None:
    if output.exists() and not output.is_file():
        raise bad_file(output, "this is a folder or a device; name a file")
    if output.exists() and jsonlines.first_record(output).get("type") in ("cassette", "run"):
        raise bad_file(output, "a cassette or a trace would be lost; choose another name")
    exporter = EXPORTERS[format_name]
    if format_name == "vcr" and output.suffix.lower() == ".json":
        exporter = partial(_vcr, as_json=True)
    export = already_clean(exporter(file))  # each refuses what is unfinished
    write_file(output, export.map(lambda export: export[0]))
    say([f"exported {file} to {output}", *export.value[1]])


def send_trace(file: Path, endpoint: str | None) -> None:
    with _needing_otel():
        from tooltape.trace import collector
    url, spans = collector.traces_url(endpoint), _spans(file)
    collector.send(spans, url)
    say([f"sent {counted(len(spans), 'span')} to {collector.without_credentials(url)}"])


@contextmanager
def _needing_otel() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        problem = "otlp needs the OpenTelemetry SDK; install tooltape with its [otel] extra"
        raise TooltapeError(problem) from error


def _vcr(path: Path, *, as_json: bool = False) -> Export:
    lasting = partial(prolong, catalog=Catalog(ToolSettings()))
    return vcr.export(finished_cassette(path), lasting, as_json=as_json)


def _otlp(path: Path) -> Export:
    with _needing_otel():
        from tooltape.trace.otlp import as_json
    return as_json(_spans(path)), []


def _spans(path: Path) -> "list[ReadableSpan]":
    from tooltape.trace.otlp import spans_of

    trace, texts = _open_trace(path)
    try:
        return spans_of(trace, texts)
    except (ValueError, OverflowError) as error:
        raise bad_file(path, f"corrupt time ({error}); run the replay again") from None


def _open_trace(path: Path) -> tuple[Trace, TrialTexts]:
    """A trial's trace brings the answer beside it, and its case's instruction."""
    trace = read_trace(path)
    if not trace.is_finished:
        # What a run reveals late is only scrubbed from its earlier steps when it ends.
        raise bad_file(path, "it is unfinished, so not yet fully sanitized; let a replay end")
    answer = path.with_name(store.ANSWER)
    if path.name != store.TRACE or not answer.is_file():
        return trace, TrialTexts()
    case_folder = path.resolve().parent.parent
    manifest = case_folder.parent / store.MANIFEST
    cases = store.read_json(manifest, store.Manifest).value.cases if manifest.is_file() else []
    case = next((planned.case for planned in cases if planned.id == case_folder.name), {})
    text = answer.read_text(encoding="utf-8", errors="replace")
    return trace, TrialTexts(str(case.get("instruction", "")).strip(), text.strip())


EXPORTERS: dict[str, Callable[[Path], Export]] = {
    **{name: partial(export_cassette, name) for name in FORMATS},
    "vcr": _vcr,
    "otlp": _otlp,
    "messages": lambda path: (jsontext.indented(transcript(*_open_trace(path))), []),
}
