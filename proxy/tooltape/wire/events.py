"""Server-sent events, handled as text so that all but the edited data stays as it was sent."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tooltape.wire import jsontext

_BLANK_LINE = r"(?>\r\n|\n|\r){2}"
_EVENT_END = re.compile(_BLANK_LINE)
_EVENT_END_BYTES = re.compile(_BLANK_LINE.encode())
_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|\Z)")


def event_ends(stream: bytes) -> list[int]:
    """The offset after each event; an unfinished last event ends with the stream."""
    ends = [match.end() for match in _EVENT_END_BYTES.finditer(stream)]
    return ends if not stream or (ends and ends[-1] == len(stream)) else [*ends, len(stream)]


def split_events(stream: str) -> list[str]:
    """The events with their terminators: joined, they are the stream again."""
    cuts = [0, *(match.end() for match in _EVENT_END.finditer(stream)), len(stream)]
    return [stream[start:end] for start, end in pairwise(cuts) if start < end]


def data_of(event: str) -> str | None:
    lines = [line[5:].removeprefix(" ") for line, _ in _LINE.findall(event) if line[:5] == "data:"]
    return "\n".join(lines) if lines else None


def edit_event(
    event: str, edit_data: Callable[[str], str], edit_other_line: Callable[[str], str] = str
) -> str:
    data = data_of(event)
    new_data = data if data is None else edit_data(data)
    unwritten = new_data
    lines = []
    for line, end in _LINE.findall(event):
        if not line.startswith("data:"):
            lines.append((edit_other_line(line) if line else "") + end)
        elif new_data == data:
            lines.append(line + end)
        elif unwritten is not None:
            prefix = "data: " if line.startswith("data: ") else "data:"
            lines.append((end or "\n").join(prefix + part for part in unwritten.split("\n")) + end)
            unwritten = None
    return "".join(lines)


def event_values(stream: str) -> list[Any]:
    """The data of each event that has any: parsed if it is JSON, else as text."""
    texts = [text for text in map(data_of, split_events(stream)) if text is not None]
    return [text if (v := jsontext.parse(text)) is jsontext.NOT_JSON else v for text in texts]


def edit_json_events(stream: str, edit: Callable[[Any], Any]) -> str:
    """Edit the value of each event whose data is a JSON object or array."""

    def edit_data(data: str) -> str:
        value = jsontext.parse_container(data)
        return data if value is None else jsontext.dump_like(edit(value), data)

    return "".join(edit_event(event, edit_data) for event in split_events(stream))
