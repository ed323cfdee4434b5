"""A recording's way through the sanitizer into a cassette."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tooltape.cassette.format import Header
from tooltape.cassette.writer import check_name
from tooltape.convert.importers import read_recording
from tooltape.convert.importers.entries import Imported
from tooltape.errors import bad_file
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds.secret import CURSOR
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import IfExists, RecordSession
from tooltape.session.record_counts import RecordCounts
from tooltape.transports.trace_import import TraceImport, import_traces


@dataclass(frozen=True)
class ImportResult:
    format: str
    saved: Path
    tally: RecordCounts
    skipped: Counter[str]
    mixes_keys: bool
    """New stand-ins were chosen under another key than the cassette's."""
    gap: str | None
    """Why the imported recording may lack calls."""


def import_recording(
    file: Path,
    cassette: Path,
    key: Key,
    settings: SanitizeSettings,
    secrets: Sequence[str] = (),
    if_exists: IfExists = "refuse",
    *,
    is_folder: bool = False,
) -> ImportResult | TraceImport:
    """With `is_folder`, `cassette` is where each trace of the file gets a cassette of its own."""
    check_name(cassette)
    format_name, imported = read_recording(file)
    if isinstance(imported, list):
        found = format_name, imported
        return import_traces(
            file, found, cassette, key, settings, secrets, if_exists, is_folder=is_folder
        )
    if is_folder:
        raise bad_file(cassette, "this is a folder; name a file, such as incident.jsonl")
    source = _without_stale_cursors(imported, key, settings, secrets)
    if not source and cassette.exists() and cassette.samefile(file):
        raise bad_file(cassette, "this is the file to import; choose another name")
    recording = RecordSession(cassette, key, settings, secrets, if_exists, source=source)
    tally = recording.tally
    try:
        for exchange in imported.exchanges:
            recording.add(exchange)
        lost = imported.skipped + tally.dropped
        if not tally.endings and (lost or not source or if_exists == "overwrite"):
            reasons = "; ".join(f"{number:,} skipped: {why}" for why, number in lost.items())
            problem = f"nothing to import ({reasons or 'it is empty'})"
            raise bad_file(file, f"{problem}; save HTTP calls, with their content")
    except BaseException:
        recording.discard()
        raise
    saved = recording.finish(failed=bool(tally.dropped))
    assert saved  # only an empty recording is not saved
    is_foreign = bool(source and source.stand_ins and source.key != key.fingerprint)
    mixes_keys = is_foreign and bool(tally.replaced)
    gap = source.gap_of_a_copy if source else None
    return ImportResult(format_name, saved, tally, imported.skipped, mixes_keys, gap)


def _without_stale_cursors(
    imported: Imported, key: Key, settings: SanitizeSettings, secrets: Sequence[str]
) -> Header | None:
    """A cursor is its own stand-in, so its pair would shield what is now declared a secret."""
    if not (header := imported.header):
        return None
    others = [pair for pair in header.stand_ins if pair.kind != CURSOR.name]
    if len(others) == len(header.stand_ins):
        return header
    trial = Sanitizer(settings, StandIns(key, Traffic.SANITIZED, Pairs(others)), secrets)
    for exchange in imported.exchanges:
        with suppress(Exception):  # the recording meets the same failure, and counts it
            trial.exchange(exchange)
    cursors = {pair.stand_in for pair in trial.stand_ins.take_unsaved() if pair.kind == CURSOR.name}
    kept = [p for p in header.stand_ins if p.kind != CURSOR.name or p.stand_in in cursors]
    return replace(header, stand_ins=kept)
