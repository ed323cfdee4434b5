"""Plain chat messages: a list, a request with its response, or a benchmark's trajectory."""

import hashlib
from typing import Any

from tooltape.convert.importers.traces.messages import role_of
from tooltape.convert.importers.traces.spans import Span
from tooltape.convert.importers.traces.values import as_text

_LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input", "contents", "items")


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(_is_message(item) for item in value)


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict) or "run_type" in item or "startTime" in item:
        return False
    if item.get("type") == "function_call" or "part_kind" in str(item.get("parts", "")):
        return True
    return bool(role_of(item)) and "start_time" not in item


def read(record: dict[str, Any]) -> list[Span] | None:
    request = record["request"] if isinstance(record.get("request"), dict) else record
    name = next((name for name in _LISTS if is_conversation(request.get(name))), None)
    if not name:
        return None
    response = record.get("response") or {
        field: record[field] for field in ("choices", "output") if field in record
    }
    # It has no id, so its content names it. Equal conversations of two trials stay two.
    digest = hashlib.sha256(as_text(record).encode(errors="replace")).hexdigest()[:16]
    prompt = {**request, "messages": request[name]}
    return [Span(trace=digest, id=digest, kind="model", input=prompt, output=response)]
