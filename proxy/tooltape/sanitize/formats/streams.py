"""Streams, in which a model's text comes in pieces that each show only part of a value."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import LONGEST_NAME, NOWHERE
from tooltape.wire import events, jsontext

_TEXT_FIELDS = frozenset(
    {"content", "text", "arguments", "input", "thinking", "reasoning", "reasoning_content"}
    | {
        "refusal",
        "transcript",
        "response",
        "completion",
        "answer",
        "chunk",
        "delta",
        "partial_json",
    }
)
_SAYS_DELTA = re.compile(r"delta|chunk|candidates|choices", re.IGNORECASE)
_POSITIONS = ("index", "item_id", "output_index", "content_index", "contentBlockIndex")
_TOKEN_LENGTH = 12
_MOST_EDITS_ALIGNED = 2000  # aligning costs the text's length times its edits

Channel = tuple[object, ...]
Slot = tuple[dict[str, Any], str]


def edit_event_stream(editor: Editor, stream: str) -> str:
    parts = events.split_events(stream)
    texts = [data for data in map(events.data_of, parts) if data is not None]
    edited = iter(edit_records(editor, texts))
    return "".join(
        events.edit_event(part, lambda _: next(edited), lambda line: editor.value(NOWHERE, line))
        for part in parts
    )


def edit_records(editor: Editor, texts: Sequence[str]) -> list[str]:
    """Edit the records of one stream, each JSON or plain text. Pieces are edited joined."""
    parsed = [jsontext.parse_container(text) for text in texts]
    records = [
        {"text": text} if value is None else value
        for text, value in zip(texts, parsed, strict=True)
    ]
    edited = edit_parsed_records(editor, records)
    return [
        record["text"] if value is None else jsontext.dump_like(record, text)
        for text, value, record in zip(texts, parsed, edited, strict=True)
    ]


def is_chunk_list(value: Any) -> bool:
    """Without `alt=sse`, Gemini streams one JSON array."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "candidates" in first


def has_pieces(value: Any) -> bool:
    """Whether parsed JSON is a list of a model's deltas."""
    channels = _channels(value) if isinstance(value, list) else {}
    return any(_SAYS_DELTA.search(str(channel)) for channel in channels)


def edit_parsed_records(editor: Editor, records: list[Any]) -> list[Any]:
    channels = _channels(records)
    pieces = {
        channel: _edit_joined(editor, [o[k] for o, k in slots])
        for channel, slots in channels.items()
    }
    for slots in channels.values():
        for holder, key in slots:
            holder[key] = ""  # a fragment of a stand-in must not be taken for a new value

    edited = [_copy(editor.document(NOWHERE, record)) for record in records]
    refills = {channel: iter(texts) for channel, texts in pieces.items()}
    for channel, (holder, key) in _slots(edited):
        if channel in refills:
            holder[key] = next(refills[channel], "")
    return edited


def _copy(value: Any) -> Any:
    """The editor may give one object for all the records that were alike without their pieces."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _slots(value: Any, path: Channel = ()) -> Iterator[tuple[Channel, Slot]]:
    if isinstance(value, list):
        for item in value:
            yield from _slots(item, path)
    elif isinstance(value, dict):
        path += tuple(str(value[n])[:LONGEST_NAME] for n in ("type", *_POSITIONS) if n in value)
        for key, item in value.items():
            if isinstance(item, str) and key in _TEXT_FIELDS:
                yield (*path, key), (value, key)
            else:
                yield from _slots(item, (*path, key[:LONGEST_NAME]))


def _channels(records: list[Any]) -> dict[Channel, list[Slot]]:
    """The fields that say that they are pieces of one text, or that are as short as tokens."""
    channels: dict[Channel, list[Slot]] = {}
    for channel, slot in _slots(records):
        channels.setdefault(channel, []).append(slot)
    return {
        channel: slots
        for channel, slots in channels.items()
        if len(slots) > 1 and (_SAYS_DELTA.search(str(channel)) or _are_short(slots))
    }


def _are_short(slots: list[Slot]) -> bool:
    """By their median length."""
    lengths, middle = sorted(len(holder[key]) for holder, key in slots), len(slots) // 2
    return lengths[middle] + lengths[-1 - middle] <= 2 * _TOKEN_LENGTH


def _edit_joined(editor: Editor, pieces: list[str]) -> list[str]:
    old = "".join(pieces)
    new = editor.value(NOWHERE, old)
    if new == old:
        return pieces
    cuts = list(accumulate(map(len, pieces[:-1])))
    cuts = list(_moved(cuts, old, new))
    return [new[start:end] for start, end in pairwise([0, *cuts, len(new)])]


def _moved(cuts: list[int], old: str, new: str) -> Iterator[int]:
    """Where each cut lies in the new text, so that untouched pieces stay as they were."""
    from rapidfuzz.distance import Levenshtein

    edits = Levenshtein.distance(old, new, score_cutoff=_MOST_EDITS_ALIGNED)
    if edits > _MOST_EDITS_ALIGNED:
        yield from cuts
        return
    blocks = iter(Levenshtein.opcodes(old, new, score_hint=edits))
    block = next(blocks)
    for cut in cuts:
        while block.src_end < cut:
            block = next(blocks)
        yield min(block.dest_start + cut - block.src_start, block.dest_end)
