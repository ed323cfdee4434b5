"""The content of a stored file without one person, and without their hashes."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import msgspec

from tooltape.cassette import lengths
from tooltape.cassette.format import LAYOUT, decode_exchange, encode_exchange
from tooltape.errors import bad_file
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.unfolding import whole
from tooltape.production.erasure.eraser import Eraser
from tooltape.production.erasure.person import Person
from tooltape.production.erasure.terms import term_of
from tooltape.production.stored_files import StoredFile, edited_text
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange
from tooltape.wire.wholes import joined


def erased(file: StoredFile, eraser: Eraser, key: Key, problems: list[str]) -> bytes:
    """A line that could not be fully read is added to `problems`."""
    if file.is_cassette:
        return _cassette(file, eraser, key, problems)

    def edit_json(value: Any) -> Any:
        listed = value.get("stand_ins") if file.is_trace and isinstance(value, dict) else None
        if not isinstance(listed, dict):
            return eraser.json(NOWHERE, value)
        edited = eraser.json(NOWHERE, {**value, "stand_ins": None})
        edited["stand_ins"] = {}
        for pair in _pairs(file.pairs(), eraser):
            edited["stand_ins"].setdefault(pair.kind, []).append(pair.stand_in)
        return edited

    text = eraser.settled(lambda: edited_text(file.text, edit_json, partial(eraser.prose, NOWHERE)))
    return file.stored(text)


def _cassette(file: StoredFile, eraser: Eraser, key: Key, problems: list[str]) -> bytes:
    pairs, stored, lines = file.pairs(), list[Exchange](), list[bytes | None]()
    spelled: dict[bytes, bytes] = {}  # what is not edited keeps its bytes
    for number, line in enumerate(file.lines[1:], 2):
        try:
            stored.append(decode_exchange(line)[0])
        except (ValueError, msgspec.DecodeError):
            if not (file.is_partial and file.raw.endswith(line)):  # a last line, cut short
                lines.append(eraser.prose(NOWHERE, line.decode(errors="replace")).encode())
                problem = "damaged, so it was searched as plain text only; delete this line"
                problems.append(str(bad_file(file.path, problem, number)))
        else:
            lines.append(None)
            if not file.is_partial:
                spelled[encode_exchange(stored[-1])[:-1]] = whole(line)
    if file.is_partial:  # it may hold originals that only the hashes about to go can find
        stand_ins = StandIns(key, Traffic.SANITIZED, Pairs(pairs))
        stored = _edited(stored, KnownValueReplacer(Rules(), stand_ins).exchange)
    new = (encode_exchange(each)[:-1] for each in _edited(stored, eraser.exchange))
    fresh = (spelled.get(line, line) for line in new)
    written: Iterable[bytes] = ((line or next(fresh)) + b"\n" for line in lines)
    if file.header["version"] > 1:
        written = map(Folder(LAYOUT).fold, written)
    body = b"".join(written)
    header = dict(file.header)
    for name in header.keys() - {"type", "version", "key", "stand_ins"}:
        header[name] = eraser.json(NOWHERE, header[name])
    header["stand_ins"] = msgspec.to_builtins(_pairs(pairs, eraser))
    return jsontext.encoder.encode(header) + b"\n" + body


def _edited(exchanges: list[Exchange], edit: Callable[[Exchange], Exchange]) -> list[Exchange]:
    """A file's ranges are edited as one, and digests and lengths follow, wherever they stand."""
    heads = lengths.Heads()
    for exchange, entire in joined(exchanges):
        heads.see(exchange.order, exchange, entire)
    for exchange in lengths.as_wholes(exchanges):
        edit(exchange)
    return list(lengths.edited(lambda: exchanges, edit, heads.downloads()))


def _pairs(pairs: Sequence[Pair], eraser: Eraser) -> list[Pair]:
    """A substitute is listed under a random hash, so that `scan` and replay know it."""
    kept, left = [], Person(set(eraser.left))
    for pair in pairs:
        term = term_of(pair.kind, pair.stand_in)
        if pair.kind not in PERSONAL or not eraser.person.has(term):
            is_token = pair.kind not in PERSONAL  # its claims may name them
            new = eraser.prose(NOWHERE, pair.stand_in) if is_token else pair.stand_in
            kept.append(
                pair if new == pair.stand_in else Pair(secrets.token_hex(12), new, pair.kind)
            )
            continue
        if left.has(term) and term in eraser.person.shared:
            kept.append(pair)
        elif term.identifies:
            eraser.changed.add(term)
        new = eraser.substitutes.spelled_like(term, pair.stand_in)
        kept.append(Pair(secrets.token_hex(12), new, pair.kind))
    return kept
