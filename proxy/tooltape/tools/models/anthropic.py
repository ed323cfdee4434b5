import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import MODEL, PREFIX, ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.prices import Usage
from tooltape.wire.message import Response, json_response

_UNSPOKEN = ("tool_use", "tool_result", "thinking", "redacted_thinking")


class Messages(ModelCall):
    """A call to Anthropic's Messages API, also as Vertex AI has it."""

    path = re.compile(
        rf"{PREFIX}(?:/v1/messages(?P<count>/count_tokens)?"
        rf"|/publishers/anthropic/models/{MODEL}:(?:rawPredict|streamRawPredict))"
    )
    prompt_fields = ("system", "messages")

    def has_shape(self) -> bool:
        return bool(self.model) and chat.are_turns(self.body.get("messages"))

    def messages(self) -> list[Json]:
        messages = chat.turn("system", self.body.get("system"))
        for given in objects(self.body.get("messages")):
            blocks = _blocks(given.get("content"))
            results = [
                chat.tool_result(text_at(block, "tool_use_id"), block.get("content"))
                for block in blocks
                if block.get("type") == "tool_result"
            ]
            spoken = [block for block in blocks if block.get("type") not in _UNSPOKEN]
            messages += chat.turn(text_at(given, "role"), spoken, _calls(blocks), results)
        return messages

    def reply(self, records: list[Json]) -> Reply:
        start = last(records, "message") or records[0]
        blocks = objects(at(start, "content")) + _streamed_blocks(records)
        text = "".join(text_at(block, "text") for block in blocks)
        said = chat.message("assistant", text or None, _calls(blocks))
        # The counts in a stream are running totals, and an event may leave some out.
        counts = objects([at(start, "usage"), *(record.get("usage") for record in records)])
        # The outer counts leave out a compaction, an advisor and a model that declined.
        iterations = objects(last(counts, "iterations"))
        passes = tuple(Reply(None, _usage([one]), text_at(one, "model")) for one in iterations)
        each = [one.usage for one in passes if one.usage] or [_usage(counts)]
        usage = Usage(*map(sum, zip(*each, strict=True))) if counts else None
        return Reply(said if at(start, "role") else None, usage, text_at(start, "model"), passes)

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.anthropic(said, stream=bool(self.body.get("stream")))

    def texts(self, record: Json) -> Iterator[Text]:
        for holder in objects(record.get("content") or record.get("delta")):
            yield Text(holder, "text")

    def error(self, status: int, kind: str, message: str) -> Response:
        return json_response(status, {"type": "error", "error": {"type": kind, "message": message}})


def _usage(counts: list[Json]) -> Usage:
    fresh, output, cached, written = (
        count_at({name: last(counts, f"{name}_tokens")}, name)
        for name in ("input", "output", "cache_read_input", "cache_creation_input")
    )
    for_an_hour = count_at(last(counts, "cache_creation"), "ephemeral_1h_input_tokens")
    return Usage(fresh + cached + written, output, cached, written, min(for_an_hour, written))


def _blocks(content: Any) -> list[Json]:
    return [{"text": content}] if isinstance(content, str) else objects(content)


def _calls(blocks: list[Json]) -> list[Json]:
    return [
        chat.tool_call(
            text_at(b, "id"), text_at(b, "name"), b.get("partial_json") or b.get("input")
        )
        for b in blocks
        if b.get("type") == "tool_use"
    ]


def _streamed_blocks(records: list[Json]) -> list[Json]:
    blocks: dict[int, Json] = {}
    for record in records:
        index = count_at(record, "index")
        if isinstance(record.get("content_block"), dict):
            blocks[index] = record["content_block"]
        for field in ("text", "partial_json"):
            if index in blocks and (piece := text_at(record, "delta", field)):
                blocks[index][field] = text_at(blocks[index], field) + piece
    return list(blocks.values())
