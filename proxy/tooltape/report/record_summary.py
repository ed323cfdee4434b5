"""What a recording stored, and the closing summary of `import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape.report import summary
from tooltape.sanitize.unread import WORDING
from tooltape.session.record_counts import RecordCounts
from tooltape.text import breakdown, counted

if TYPE_CHECKING:  # `replay` needs no importer
    from tooltape.transports.file_import import ImportResult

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
    if result.gap:
        yield f"incomplete, like its source: {result.gap}"
    if result.mixes_keys:
        yield "it was recorded under another key; replay the new values by their stand-ins"
