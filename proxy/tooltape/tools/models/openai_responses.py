import re
from collections.abc import Iterator
from functools import cached_property

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.models.openai_chat import BASE
from tooltape.tools.prices import Usage
from tooltape.wire.message import Response

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_DELTAS = {
    "response.output_text.delta": "text",
    "response.function_call_arguments.delta": "arguments",
}


class Responses(ModelCall):
    """A call to OpenAI's Responses API."""

    path = re.compile(rf"{BASE}/responses(?:/compact|(?P<count>/input_tokens))?")
    prompt_fields = ("instructions", "input")

    def has_shape(self) -> bool:
        has_input = isinstance(self.body.get("input"), str | list)
        return (bool(self.model) and has_input) or text_at(self.body, "prompt", "id")[:5] == "pmpt_"

    def messages(self) -> list[Json]:
        given = self.body.get("input")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
        return [*chat.turn("system", self.body.get("instructions")), *_messages(items)]

    def reply(self, records: list[Json]) -> Reply:
        whole = last(records, "response") or records[-1]
        items = objects(at(whole, "output")) or _streamed_items(records)
        parts = [part for item in items if "role" in item for part in objects(item.get("content"))]
        text = "".join(text_at(part, "text") or text_at(part, "refusal") for part in parts)
        calls = [_call(item) for item in items if item.get("type") in _CALLS]
        counts = at(whole, "usage")
        usage = Usage(
            count_at(counts, "input_tokens"),
            chat.output_tokens(counts, "input_tokens", "output_tokens"),
            count_at(counts, "input_tokens_details", "cached_tokens"),
        )
        said = chat.message("assistant", text or None, calls) if items else None
        return Reply(said, usage if counts else None, text_at(whole, "model"))

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.openai_responses(said, stream=bool(self.body.get("stream")))

    def texts(self, record: Json) -> Iterator[Text]:
        kind = text_at(record, "type")
        if kind.startswith("response.output_text."):
            yield Text(record, "delta" if "delta" in record else "text", kind)
        items = objects(record.get("item") or at(record.get("response", record), "output"))
        parts = [part for item in items for part in objects(item.get("content"))]
        for part in (*parts, *objects(record.get("part"))):
            if part.get("type") == "output_text":
                yield Text(part, "text", kind)


class ResponsePoll(Responses):
    """Asks for a response that was made earlier, most often in the background."""

    path = re.compile(rf"{BASE}/responses/resp_[\w=-]+")
    method = "GET"
    query_fields = Responses.query_fields | {
        "stream",
        "starting_after",
        "include",
        "include[]",
        "include_obfuscation",
    }

    def has_shape(self) -> bool:
        return not self.body

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """A write can cancel or delete it."""
        return (self.request.path.rpartition("/")[2],)

    def reply(self, records: list[Json]) -> Reply:
        """Any other response was counted when it was made."""
        reply, whole = super().reply(records), last(records, "response") or records[-1]
        return reply if at(whole, "background") else reply._replace(usage=None)

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.openai_responses(said, stream=self.arguments.get("stream") == "true")


def _call(item: Json) -> Json:
    arguments = text_at(item, "arguments") or text_at(item, "input")
    return chat.tool_call(text_at(item, "call_id"), text_at(item, "name"), arguments)


def _messages(items: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for item in items:
        if item.get("type") in _CALLS:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append(chat.message("assistant", None))
            messages[-1].setdefault("tool_calls", []).append(_call(item))
        elif item.get("type") in _RESULTS:
            messages.append(chat.tool_result(text_at(item, "call_id"), item.get("output")))
        elif role := text_at(item, "role"):
            messages.append(chat.message(role, item.get("content")))
    return messages


def _streamed_items(records: list[Json]) -> list[Json]:
    """The output of a stream that ended before its closing event, which repeats all of it."""
    items: dict[int, Json] = {}
    for record in records:
        index = count_at(record, "output_index")
        if isinstance(record.get("item"), dict):
            items[index] = record["item"]
        elif (field := _DELTAS.get(text_at(record, "type"))) and (item := items.get(index)):
            item[field] = text_at(item, field) + text_at(record, "delta")
            item["content"] = [{"text": text_at(item, "text")}]
    return list(items.values())
