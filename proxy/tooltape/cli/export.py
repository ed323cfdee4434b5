from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tooltape.errors import TooltapeError, bad_file, unwritable

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan

    from tooltape.trace.reader import Trace
    from tooltape.trace.transcript import TrialTexts

_NEEDS_OTEL = "otlp needs the OpenTelemetry SDK; install tooltape with its [otel] extra"


def _exporters() -> dict[str, Callable[[Path], tuple[bytes, list[str]]]]:
    """By format: what opens a file of the right kind, and gives the content and its notes."""
    from tooltape.convert.exporters import FORMATS, export_cassette

    of_cassettes = {name: partial(export_cassette, name) for name in FORMATS}
    return {**of_cassettes, "otlp": _otlp, "messages": _messages}


def export(
    file: Annotated[Path, typer.Argument(metavar="CASSETTE|TRACE")],
    format_name: Annotated[
        str,
        typer.Option(
            "--format", metavar="F", help="For a cassette har or vcr; for a trace otlp or messages."
        ),
    ] = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = None,
    endpoint: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Send otlp to this collector. Default, without -o: OTEL_EXPORTER_OTLP_ENDPOINT.",
        ),
    ] = None,
) -> None:
    """Write a cassette or a trace in another tool's format, or send a trace to a collector."""
    exporters = _exporters()
    format_name = format_name or ("otlp" if endpoint else "")
    if format_name not in exporters:
        problem = f"no format is named '{format_name}'" if format_name else "--format is missing"
        raise TooltapeError(f"{problem}; use {', '.join(exporters)}")
    if format_name != "otlp" and (endpoint or not output):
        raise TooltapeError(f"{format_name} can only go to a file; give -o FILE and no --endpoint")
    if output:
        _write(file, exporters[format_name], output)
    if endpoint or not output:
        _send(file, endpoint)


def _write(file: Path, exporter: Callable[[Path], tuple[bytes, list[str]]], output: Path) -> None:
    from tooltape import jsonlines, storage
    from tooltape.text import say

    if output.exists() and not output.is_file():
        raise bad_file(output, None, "this is a folder or a device; name a file")
    if output.exists() and jsonlines.first_record(output).get("type") in ("cassette", "run"):
        raise bad_file(output, None, "a cassette or a trace would be lost; choose another name")
    content, notes = exporter(file)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(output) as target:
            target.write(content)
    except OSError as error:
        raise unwritable(output, error) from None
    say([f"exported {file} to {output}", *notes])


def _send(file: Path, endpoint: str | None) -> None:
    from tooltape.text import counted, say

    try:
        from tooltape.trace import collector
    except ImportError:
        raise TooltapeError(_NEEDS_OTEL) from None
    url, spans = collector.traces_url(endpoint), _spans(file)
    collector.send(spans, url)
    say([f"sent {counted(len(spans), 'span')} to {collector.without_credentials(url)}"])


def _otlp(path: Path) -> tuple[bytes, list[str]]:
    spans = _spans(path)
    from tooltape.trace.otlp import as_json

    return as_json(spans), []


def _spans(path: Path) -> "list[ReadableSpan]":
    try:
        from tooltape.trace.otlp import spans_of
    except ImportError:
        raise TooltapeError(_NEEDS_OTEL) from None
    trace, told = _open_trace(path)
    try:
        return spans_of(trace, told)
    except (ValueError, OverflowError) as error:
        raise bad_file(path, None, f"corrupt time ({error}); run the replay again") from None


def _messages(path: Path) -> tuple[bytes, list[str]]:
    import msgspec

    from tooltape.trace.transcript import transcript
    from tooltape.wire import jsontext

    messages = transcript(*_open_trace(path))
    return msgspec.json.format(jsontext.encoder.encode(messages)) + b"\n", []


def _open_trace(path: Path) -> "tuple[Trace, TrialTexts]":
    """A trial's trace brings the answer beside it, and its case's instruction."""
    from tooltape.evals.results import store
    from tooltape.trace.reader import read_trace
    from tooltape.trace.transcript import TrialTexts

    trace = read_trace(path)
    if not trace.is_finished:
        # What a run reveals late is only scrubbed from its earlier steps when it ends.
        raise bad_file(path, None, "it is unfinished, so not yet fully sanitized; let a replay end")
    answer = path.with_name(store.ANSWER)
    if path.name != store.TRACE or not answer.is_file():
        return trace, TrialTexts()
    case_folder = path.resolve().parent.parent
    manifest = case_folder.parent / store.MANIFEST
    cases = store.read_json(manifest, store.Manifest).cases if manifest.is_file() else []
    case = next((planned.case for planned in cases if planned.id == case_folder.name), {})
    text = answer.read_text(encoding="utf-8", errors="replace")
    return trace, TrialTexts(str(case.get("instruction", "")).strip(), text.strip())
