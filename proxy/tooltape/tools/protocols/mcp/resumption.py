"""Streams that end before their reply, which the client then fetches with `Last-Event-ID`.

That GET does not say which request it continues, yet the reply must carry that request's id. So a
replayed stream with no reply has the id appended to its event ids, and the GET brings it back.
"""

import re
from typing import Any
from urllib.parse import quote, unquote

from tooltape.wire import events, jsontext
from tooltape.wire.message import Response

_MARK = "~tooltape~"
_ID_LINE = re.compile(r"id: ?\S")


def marked(stream: Response, request_id: Any) -> Response:
    suffix = _MARK + quote(jsontext.dump(request_id), "", errors="surrogatepass")

    def mark(line: str) -> str:
        return line.partition(_MARK)[0] + suffix if _ID_LINE.match(line) else line

    parts = events.split_events(stream.text() or "")
    return stream.with_text("".join(events.edit_event(event, str, mark) for event in parts))


def unmarked(last_event_id: str) -> tuple[str, str | int | None]:
    """The event id as it was recorded, and the id of the request that awaits its reply."""
    event_id, _, suffix = last_event_id.partition(_MARK)
    request_id = jsontext.parse(unquote(suffix)) if suffix else None
    return event_id, request_id if isinstance(request_id, str | int) else None
