"""The way of a file's traces through the sanitizer, each into a cassette."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tooltape.cassette.writer import check_name
from tooltape.convert.importers.traces.stored import ImportedTrace
from tooltape.errors import bad_file
from tooltape.sanitize.key import Key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import IfExists, RecordSession
from tooltape.session.record_counts import RecordCounts
from tooltape.tools.protocols.traced import TURNS


@dataclass(frozen=True)
class SavedTrace:
    """The cassette that one trace became."""

    path: Path
    tally: RecordCounts
    calls: int
    turns: int
    has_instruction: bool
    gaps: Counter[str]
    """What the trace left out or cut short, sanitized."""


@dataclass(frozen=True)
class TraceImport:
    """What became of a file of traces."""

    format: str
    saved: list[SavedTrace]
    without_calls: int


def import_traces(
    file: Path,
    found: tuple[str, list[ImportedTrace]],
    output: Path,
    key: Key,
    settings: SanitizeSettings,
    secrets: Sequence[str] = (),
    if_exists: IfExists = "refuse",
    *,
    is_folder: bool = False,
) -> TraceImport:
    format_name, every = found
    traces = [trace for trace in every if trace.calls]
    if not traces:
        remedy = "export a whole trace in which the agent used a tool, with its spans or messages"
        raise bad_file(file, f"this {format_name} has no tool calls; {remedy}")
    if len(traces) > 1 and not is_folder:
        remedy = "name a folder, such as -o cassettes/imported/"
        raise bad_file(file, f"it holds {len(traces):,} traces, each a cassette; {remedy}")
    paths = [output / f"{trace.name}.jsonl" if is_folder else output for trace in traces]
    for path in paths:  # before any is written
        check_name(path)
        if path.exists() and path.samefile(file):
            raise bad_file(path, "this is the file to import; choose another name")
        if path.exists() and is_folder and if_exists == "refuse":
            raise bad_file(path, "it exists; add --overwrite to replace it")
    saved = [
        _save(trace, RecordSession(path, key, settings, secrets, if_exists))
        for trace, path in zip(traces, paths, strict=True)
    ]
    return TraceImport(format_name, saved, len(every) - len(traces))


def _save(trace: ImportedTrace, recording: RecordSession) -> SavedTrace:
    try:
        for exchange in trace.exchanges:
            recording.add(exchange)
        if not recording.tally.endings:
            reasons = "; ".join(recording.tally.dropped)
            raise bad_file(recording.path, f"nothing could be stored: {reasons}")
        gaps = Counter(
            f"{unquote(recording.sanitized(request.with_body(b'{}')).path[1:])}: {gap}"
            for request, gap in trace.gaps
        )
    except BaseException:
        recording.discard()
        raise
    path = recording.finish(failed=bool(recording.tally.dropped))
    assert path  # only an empty recording is not saved
    roles = [one.request.path for one in trace.exchanges if one.request.origin == TURNS]
    return SavedTrace(
        path, recording.tally, trace.calls, len(roles), "/user" in roles, gaps + trace.notes
    )
