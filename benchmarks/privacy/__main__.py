"""How much personal data a recording loses, and how much harmless text. See labels.py."""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.privacy.labels import EITHER, KEEP, UNLABELLED, Sample, leaves_of, read_samples
from benchmarks.privacy.presidio import read_second_half
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import Key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.wire.message import Exchange, Request, json_response

_PARTICLES = {"de", "van", "von", "der", "den", "la", "da", "dos", "del", "di", "bin", "al", "el"}
_HARMLESS = (KEEP, UNLABELLED)


def stored(sample: Sample, settings: SanitizeSettings, path: Path) -> list[object]:
    """The sample's values as a cassette holds them, each sample being a run of its own."""
    session = RecordSession(path, Key(b"the privacy benchmark"), settings)
    request = Request(method="GET", origin="https://api.test", target=sample.path)
    session.add(Exchange(request=request, response=json_response(200, sample.body)))
    session.finish()
    [(_, exchange, _)] = Cassette(path).entries()
    return list(leaves_of(json.loads(exchange.response.body)))


def is_removed(kind: str, value: str, text: str) -> bool:
    """A name counts only if none of its words is left."""
    words = re.findall(r"[^\W\d_]{2,}", value) if kind == "name" else []
    left = [w for w in words if w.lower() not in _PARTICLES and _has_word(text, w)]
    return not left and not _has_word(text, value)


def _has_word(text: str, word: str) -> bool:
    if not word.isascii():
        return word in text
    return bool(re.search(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", text))


def outcomes(sample: Sample, values: list[object]) -> Iterator[tuple[str, str, bool]]:
    """For each value its kind, its text, and whether it was changed."""
    for leaf, after in zip(sample.leaves, values, strict=True):
        for kind, value in leaf.labels:
            if kind == KEEP:
                yield kind, value, value not in str(after)
            elif kind != EITHER:
                yield kind, value, is_removed(kind, value, str(after))
        for piece in leaf.between:
            if re.search(r"\w", piece):
                yield UNLABELLED, piece, piece not in str(after)


def share(changed: Counter, total: Counter, group: str, kinds: list[str]) -> tuple[int, int]:
    return sum(changed[group, k] for k in kinds), sum(total[group, k] for k in kinds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of them, or Presidio's file")
    parser.add_argument("--ner", metavar="MODEL")
    parser.add_argument("--list", action="store_true", help="print each mistake")
    arguments = parser.parse_args()
    settings = SanitizeSettings(ner=arguments.ner)
    changed, total = Counter(), Counter()
    read = read_samples if arguments.samples.is_dir() else read_second_half
    with tempfile.TemporaryDirectory() as scratch:
        for number, sample in enumerate(read(arguments.samples)):
            values = stored(sample, settings, Path(scratch, f"{number}.jsonl"))
            for kind, value, was_changed in outcomes(sample, values):
                row = "prose" if sample.is_prose else "payloads", kind
                total[row] += 1
                changed[row] += was_changed
                if arguments.list and was_changed == (kind in _HARMLESS):
                    print(
                        f"{'changed' if was_changed else 'kept'} {kind} {value!r} ({sample.about})"
                    )
    for group, kind in sorted(total):
        some, of = changed[group, kind], total[group, kind]
        verb = "changed" if kind in _HARMLESS else "removed"
        print(f"{group:9} {kind:12} {verb} {some:4} of {of:4} {some / of:6.1%}")

    personal = sorted({kind for _, kind in total} - set(_HARMLESS))
    targets = [
        ("personal values removed from prose", "prose", personal, 0.6, 1),
        ("personal values removed from payloads", "payloads", personal, 0.85, 1),
        ("look-alikes changed in prose", "prose", [KEEP], 0, 0.05),
        ("harmless values changed in payloads", "payloads", list(_HARMLESS), 0, 0.05),
        *([("names removed from prose", "prose", ["name"], 0.9, 1)] if arguments.ner else []),
    ]
    missed = False
    for title, group, kinds, least, most in targets:
        some, of = share(changed, total, group, kinds)
        if of:
            is_met = least <= some / of <= most
            missed |= not is_met
            print(f"{title}: {some} of {of}, {some / of:.1%}{'' if is_met else ', MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
