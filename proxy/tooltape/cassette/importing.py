"""A recording's way through the sanitizer into a cassette."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltape.cassette.format import PARTIAL_SUFFIX
from tooltape.cassette.importers import read_recording
from tooltape.cassette.recording import IfExists, Recording, Tally
from tooltape.errors import bad_file
from tooltape.sanitize.key import Key
from tooltape.sanitize.settings import SanitizeSettings


@dataclass(frozen=True)
class ImportResult:
    format: str
    saved: Path
    tally: Tally
    skipped: Counter[str]
    mixes_keys: bool
    """New stand-ins were chosen under another key than the cassette's."""


def import_recording(
    file: Path,
    cassette: Path,
    key: Key,
    settings: SanitizeSettings,
    secrets: Sequence[str] = (),
    if_exists: IfExists = "refuse",
) -> ImportResult:
    if cassette.name.endswith(PARTIAL_SUFFIX):
        problem = f"unfinished recordings end in {PARTIAL_SUFFIX}; choose another name"
        raise bad_file(cassette, None, problem)
    format_name, imported = read_recording(file)
    source = imported.header
    if not source and cassette.exists() and cassette.samefile(file):
        raise bad_file(cassette, None, "this is the file to import; choose another name")
    recording = Recording(cassette, key, settings, secrets, if_exists, source=source)
    tally = recording.tally
    try:
        for exchange in imported.exchanges:
            recording.add(exchange)
        lost = imported.skipped + tally.dropped
        if not tally.endings and (lost or not source or if_exists == "overwrite"):
            reasons = "; ".join(f"{number:,} skipped: {why}" for why, number in lost.items())
            problem = f"nothing to import ({reasons or 'it is empty'})"
            raise bad_file(file, None, f"{problem}; save HTTP calls, with their content")
    except BaseException:
        recording.discard()
        raise
    saved = recording.finish(failed=bool(tally.dropped))
    assert saved  # only an empty recording is not saved
    is_foreign = bool(source and source.stand_ins and source.key != key.fingerprint)
    return ImportResult(
        format_name, saved, tally, imported.skipped, is_foreign and bool(tally.replaced)
    )
