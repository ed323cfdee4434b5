"""Applies today's rules to stored files.

A cassette is recorded anew from itself, so its stand-ins stay and new ones join them. A trace and
its trial's output pass the sanitizer too. Reports and cases only follow: the values that were
replaced in the others are replaced in them.
"""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap, zip_longest
from operator import eq
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.results.store import ANSWER, STDERR, TRACE
from tooltape.jsonlines.unfolding import whole
from tooltape.layout import CASES, SUFFIXES, case_files
from tooltape.production.flags import flags_of
from tooltape.production.stored_files import StoredFile, edited_text, files_under
from tooltape.sanitize.free_text import TEXT
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.scan.sources import named_cassettes
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import RecordSession
from tooltape.trace.step import HEADER_FIELDS, traffic_fields
from tooltape.wire import jsontext

_RESULTS = (*SUFFIXES, ".html", ".md", ".xml", ".txt")


@dataclass
class Resanitizer:
    """One pass over some files, and what came of it."""

    key: Key
    settings: SanitizeSettings
    secrets: Sequence[str]
    root: Path
    changed: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    stale_cases: list[Path] = field(default_factory=list)
    """The project's cases, outside the paths, that quote a value that is now replaced."""
    files: int = 0
    unread: Counter[str] = field(default_factory=Counter)
    """What the sanitizer could not inspect in cassettes, by reason."""
    _new: Pairs = field(default_factory=Pairs)

    @property
    def replaced(self) -> Counter[str]:
        return Counter(pair.kind for pair in self._new.by_hash.values())

    def run(self, paths: Sequence[Path]) -> None:
        places = files_under(paths, self.problems)
        traces, others = [], []
        for path in places:
            try:
                if ".jsonl" not in path.name and path.suffix in _RESULTS:
                    others.append(path)
                elif (file := StoredFile(path)).is_cassette:
                    self._cassette(file)
                elif file.is_trace:
                    traces.append(path)
                elif ".jsonl" in path.name:
                    raise bad_file(path, "neither a cassette nor a trace, or a damaged one")
            except TooltapeError as error:
                self.problems.append(str(error))
        self.files = len(places)
        for edit, some in ((self._trace, traces), (self._follow, others)):
            for path in some:
                try:
                    edit(StoredFile(path))
                except TooltapeError as error:
                    self.problems.append(str(error))
                except (ValueError, RecursionError):
                    self.problems.append(f"{path}: it is past the limits of what can be read")
        for path in case_files(self.root / CASES) if self._new.by_hash else ():
            if self._followed(text := path.read_text(errors="replace")) != text:
                self.stale_cases.append(path)

    def _save(self, file: StoredFile, content: bytes) -> None:
        if content != file.raw:
            file.rewrite(content)
            self.changed.append(file.path)

    def _cassette(self, file: StoredFile) -> None:
        if file.is_partial:
            raise bad_file(file.path, "unfinished; the next 'tooltape record' there finishes it")
        file.check_key(self.key)
        old = Cassette(file.path)
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            path = Path(scratch, "new.jsonl")
            # As a run, since the scratch folder is in no repository.
            session = RecordSession(
                path, self.key, self.settings, self.secrets, source=old.header, is_run=True
            )
            try:
                for _, exchange, _ in old.entries():
                    session.add(exchange)
                if session.tally.dropped:
                    raise bad_file(file.path, f"left as it is: {next(iter(session.tally.dropped))}")
            except BaseException:
                session.discard()
                raise
            session.finish()
            self.unread += session.tally.unread
            new = StoredFile(path)
        known = {pair.hash for pair in old.header.stand_ins}
        added = [pair for pair in new.pairs() if pair.hash not in known]
        both = zip_longest(map(whole, new.lines[1:]), map(whole, file.lines[1:]))
        if not added and all(starmap(eq, both)):
            return
        header = file.header | {k: v for k, v in new.header.items() if k != "run_file"}
        if "flags" in file.header:
            header["flags"] = self._replacer(Pairs(added)).json(NOWHERE, file.header["flags"])
            if self.settings.strict and any(pair.kind == TEXT.name for pair in added):
                # A message may quote a text cut short, which no hash finds.
                header["flags"] = [
                    replace(flag, message=flag.check) for flag in flags_of(file.path)
                ]
        self._save(file, b"\n".join([jsontext.encoder.encode(header), *new.lines[1:], b""]))
        for pair in added:
            self._new.add(pair)

    def _trace(self, file: StoredFile) -> None:
        listed = [replace(p, hash=p.stand_in) for p in file.pairs()]
        pairs = Pairs(listed)
        for path in named_cassettes(file.header, file.path, self.root):
            (cassette := StoredFile(path)).check_key(self.key)
            for pair in cassette.pairs():
                pairs.add(pair)
        for pair in self._new.by_hash.values():
            pairs.add(pair)
        stand_ins = StandIns(self.key, Traffic.SANITIZED, pairs)
        sanitizer = Sanitizer(self.settings, stand_ins, self.secrets)

        def clean(record: Any) -> Any:
            if not isinstance(record, dict) or record.get("type") == "run":
                return record
            edited = {n: sanitizer.data(record[n]).value for n in traffic_fields(record)}
            if "miss" in record:
                edited["miss"] = _with_clean_differences(record["miss"], sanitizer)
            for name in sorted(HEADER_FIELDS):
                if isinstance(headers := record.get(name), dict):
                    texts, is_sent = {k: str(v) for k, v in headers.items()}, "request" in name
                    edited[name] = sanitizer.headers(texts, from_agent=is_sent).value
            if isinstance(ledger := record.get("ledger"), list):
                edited["ledger"] = list(map(clean, ledger))
            return record | edited

        def clean_text(text: str) -> str:
            return str(sanitizer.data(text).value)

        beside = [file.path.with_name(name) for name in (ANSWER, STDERR) if file.path.name == TRACE]
        outputs = {(each := StoredFile(p)): clean_text(each.text) for p in beside if p.is_file()}
        text = edited_text(file.text, clean, clean_text)
        for pair in stand_ins.take_unsaved():
            self._new.add(pair)
        text = self._followed(text)
        if text != file.text or any(new != each.text for each, new in outputs.items()):
            shown = "\n".join([text, *outputs.values()]).lower()
            added = [p for p in self._new.by_hash.values() if p.stand_in.lower() in shown]
            text = edited_text(text, partial(_with_stand_ins, added), str)
        for each, new in [(file, text), *outputs.items()]:
            self._save(each, each.stored(new))

    def _replacer(self, pairs: Pairs) -> KnownValueReplacer:
        stand_ins = StandIns(self.key, Traffic.SANITIZED, pairs)
        return KnownValueReplacer(self.settings.rules(), stand_ins)

    def _followed(self, text: str) -> str:
        if not self._new.by_hash:
            return text
        replacer = self._replacer(self._new)
        return edited_text(text, partial(replacer.json, NOWHERE), partial(replacer.prose, NOWHERE))

    def _follow(self, file: StoredFile) -> None:
        if file.path.stem != "tooltape":  # the settings name what to look for
            self._save(file, file.stored(self._followed(file.text)))


def _with_clean_differences(part: Any, sanitizer: Sanitizer) -> Any:
    """A miss quotes values, each of which is sanitized under its own field again."""
    if isinstance(part, list):
        return [_with_clean_differences(each, sanitizer) for each in part]
    if not isinstance(part, dict):
        return part
    if not isinstance(part.get("field"), str):
        return {name: _with_clean_differences(each, sanitizer) for name, each in part.items()}

    def clean(value: Any) -> Any:
        names = [name.partition("[")[0] for name in part["field"].split(".")]
        for name in reversed(names):
            value = {name: value}
        value = sanitizer.data(value).value
        for _ in names:  # a secret field may have become one text
            value = next(iter(value.values()), None) if isinstance(value, dict) else value
        return value

    return part | {side: clean(part[side]) for side in ("sent", "recorded") if side in part}


def _with_stand_ins(pairs: Sequence[Pair], record: Any) -> Any:
    """A trace's summary lists them for `scan`."""
    if not isinstance(record, dict) or record.get("type") != "summary":
        return record
    listed = dict(record.get("stand_ins", {}))
    for pair in pairs:
        if pair.kind in PERSONAL:
            listed[pair.kind] = sorted({*listed.get(pair.kind, ()), pair.stand_in})
    return record | {"stand_ins": listed} if listed else record
