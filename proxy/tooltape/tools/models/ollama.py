"""Ollama's own API. Many apps have an `/api/chat` too, so a body must hold nothing else."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import PREFIX, ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.models.records import records_of
from tooltape.tools.prices import Usage
from tooltape.wire.message import Response, json_response

_COMMON_FIELDS = frozenset({"model", "options", "keep_alive", "truncate", "runner"})
_SAMPLING_FIELDS = frozenset({"stream", "format", "think", "shift", "logprobs", "top_logprobs"})


class _Ollama(ModelCall):
    fields: ClassVar[frozenset[str]]

    def has_shape(self) -> bool:
        given = {name for name, value in self.body.items() if value is not None}
        return bool(self.model and self.messages()) and given <= self.fields | _COMMON_FIELDS

    def error(self, status: int, kind: str, message: str) -> Response:
        return json_response(status, {"error": message})

    def reply(self, records: list[Json]) -> Reply:
        usage = Usage(*(count_at(records[-1], n) for n in ("prompt_eval_count", "eval_count")))
        pieces = [piece for record in records for piece in self.texts(record)]
        text = "".join(text_at(piece.holder, piece.key) for piece in pieces)
        calls = [call for record in records for call in _calls(record.get("message"))]
        said = chat.message("assistant", text or None, calls) if pieces else None
        return Reply(said, usage if any(usage) else None, str(last(records, "model") or ""))

    def has_answer(self, response: Response) -> bool:
        return bool(last(records_of(response), "done"))

    @property
    def _streams(self) -> bool:
        """Unlike the other APIs, this one streams unless it is told not to."""
        return self.body.get("stream") is not False

    @cached_property
    def counted(self) -> dict[str, Any]:
        counted = {name: value for name, value in super().counted.items() if name != "keep_alive"}
        return counted | {"stream": self._streams}


class OllamaChat(_Ollama):
    """A call to Ollama's chat endpoint."""

    path = re.compile(rf"{PREFIX}/api/chat")
    prompt_fields = ("messages",)
    fields = _SAMPLING_FIELDS | {"messages", "tools"}

    def has_shape(self) -> bool:
        return super().has_shape() and chat.are_turns(self.body.get("messages"))

    def messages(self) -> list[Json]:
        return [_message(given) for given in objects(self.body.get("messages"))]

    def saying(self, said: stub_responses.StubReply) -> Response:
        calls = [{"function": {"name": use.name, "arguments": use.arguments}} for use in said.uses]
        message = chat.message("assistant", said.text, calls)
        return stub_responses.ollama(said, {"message": message}, stream=self._streams)

    def texts(self, record: Json) -> Iterator[Text]:
        return (Text(holder, "content") for holder in objects(record.get("message")))


class OllamaGenerate(_Ollama):
    """A call to Ollama's endpoint for one prompt."""

    path = re.compile(rf"{PREFIX}/api/generate")
    prompt_fields = ("system", "prompt", "images", "context")
    fields = _SAMPLING_FIELDS | {*prompt_fields, "suffix", "template", "raw"}

    def messages(self) -> list[Json]:
        system, prompt = text_at(self.body, "system"), text_at(self.body, "prompt")
        return [*chat.turn("system", system), *chat.turn("user", prompt)]

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.ollama(said, {"response": said.text}, stream=self._streams)

    def texts(self, record: Json) -> Iterator[Text]:
        yield Text(record, "response")


class OllamaEmbed(_Ollama):
    """A call to either of Ollama's endpoints for embeddings."""

    path = re.compile(rf"{PREFIX}/api/embed(?:dings)?")
    prompt_fields = ("input", "prompt")
    fields = frozenset({*prompt_fields, "dimensions"})

    def messages(self) -> list[Json]:
        given = self.body.get("input") or self.body.get("prompt")
        inputs = given if isinstance(given, list) else [given]
        return [chat.message("user", text) for text in inputs if isinstance(text, str)]


def _message(given: Json) -> Json:
    if (role := text_at(given, "role")) == "tool":
        call_id = text_at(given, "tool_call_id") or text_at(given, "tool_name")
        return chat.tool_result(call_id, given.get("content"))
    return chat.message(role, given.get("content") or None, _calls(given))


def _calls(message: Any) -> list[Json]:
    """Without an id, it is the name that pairs a call with its result."""
    return [
        chat.tool_call(text_at(call, "id") or name, name, at(call, "function", "arguments"))
        for call in objects(at(message, "tool_calls"))
        if (name := text_at(call, "function", "name"))
    ]
