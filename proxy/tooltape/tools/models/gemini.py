"""Google's Gemini API, also as Vertex AI has it."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import MODEL, PREFIX, ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.prices import Usage
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.message import Response, json_response

_MODELS = rf"{PREFIX}/(?:models|tunedModels|endpoints)/{MODEL}(?::|%3[Aa])"
_ERRORS = {429: "RESOURCE_EXHAUSTED", 501: "UNIMPLEMENTED", 503: "UNAVAILABLE"}


class _Gemini(ModelCall):
    def error(self, status: int, kind: str, message: str) -> Response:
        name = _ERRORS.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
        return json_response(
            status, {"error": {"code": status, "message": message, "status": name}}
        )


class GenerateContent(_Gemini):
    """A call to Gemini for an answer."""

    path = re.compile(rf"{_MODELS}(?:generateContent|streamGenerateContent|(?P<count>countTokens))")
    prompt_fields = (
        "systemInstruction",
        "system_instruction",
        "contents",
        "generateContentRequest",
    )

    @property
    def _prompt(self) -> Any:
        return self.body.get("generateContentRequest", self.body)

    def has_shape(self) -> bool:
        return any("parts" in turn for turn in objects(at(self._prompt, "contents")))

    def messages(self) -> list[Json]:
        messages = chat.turn("system", at(_field(self._prompt, "systemInstruction"), "parts"))
        for given in objects(at(self._prompt, "contents")):
            parts = objects(given.get("parts"))
            results = [
                chat.tool_result(_id(result), jsontext.dump(result.get("response")))
                for result in objects([_field(part, "functionResponse") for part in parts])
            ]
            role = "assistant" if given.get("role") == "model" else "user"
            messages += chat.turn(role, _spoken(parts), _calls(parts), results)
        return messages

    def reply(self, records: list[Json]) -> Reply:
        parts = [part for record in records for part in _first_candidate(record)]
        text = "".join(text_at(part, "text") for part in _spoken(parts))
        said = chat.message("assistant", text or None, _calls(parts)) if parts else None
        return Reply(said, _usage(records), str(last(records, "modelVersion") or ""))

    def saying(self, said: stub_responses.StubReply) -> Response:
        stream = self.request.path.endswith("streamGenerateContent")
        return stub_responses.gemini(said, stream=stream, as_events="alt=sse" in self.request.query)

    def texts(self, record: Json) -> Iterator[Text]:
        return (Text(part, "text") for part in _spoken(_first_candidate(record)))


class EmbedContent(_Gemini):
    """A call to Gemini for embeddings."""

    path = re.compile(rf"{_MODELS}(?:embedContent|batchEmbedContents)")
    prompt_fields = ("content", "requests")

    def has_shape(self) -> bool:
        return bool(self.messages())

    def messages(self) -> list[Json]:
        requests = objects(self.body.get("requests", self.body))
        return [m for one in requests for m in chat.turn("user", at(one, "content", "parts"))]

    def reply(self, records: list[Json]) -> Reply:
        return Reply(usage=_usage(records))


def _field(value: Any, name: str) -> Any:
    """Google reads each field in two spellings."""
    return at(value, name) or at(value, snake(name))


def _id(call: Json) -> str:
    """Without an id, it is the name that pairs a call with its result."""
    return text_at(call, "id") or text_at(call, "name")


def _calls(parts: list[Json]) -> list[Json]:
    calls = objects([_field(part, "functionCall") for part in parts])
    return [chat.tool_call(_id(call), text_at(call, "name"), call.get("args")) for call in calls]


def _spoken(parts: list[Json]) -> list[Json]:
    unspoken = ("thought", "functionCall", "functionResponse")
    return [part for part in parts if not any(_field(part, name) for name in unspoken)]


def _first_candidate(record: Json) -> list[Json]:
    candidates = [one for one in objects(record.get("candidates")) if not one.get("index")]
    return [part for one in candidates for part in objects(at(one, "content", "parts"))]


def _usage(records: list[Json]) -> Usage | None:
    if not (usage := last(records, "usageMetadata")):
        return None
    return Usage(
        count_at(usage, "promptTokenCount") + count_at(usage, "toolUsePromptTokenCount"),
        count_at(usage, "candidatesTokenCount") + count_at(usage, "thoughtsTokenCount"),
        count_at(usage, "cachedContentTokenCount"),
    )
