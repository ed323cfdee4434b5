"""OpenAI's chat completions and embeddings, also as Azure and compatible servers have them."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import PREFIX, ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.prices import Usage
from tooltape.wire.message import Response

_DEPLOYMENT = r"/deployments/(?P<model>[\w.-]+)"
BASE = rf"(?:{PREFIX}(?:/v\d\w*|/openai|{_DEPLOYMENT})|/models)?"
"""Narrower than any prefix, for paths whose last word other APIs use too."""


class Chat(ModelCall):
    """A call to OpenAI's Chat Completions, or a server like it."""

    path = re.compile(rf"{PREFIX}?(?:{_DEPLOYMENT})?/chat/completions")
    prompt_fields = ("messages",)

    def has_shape(self) -> bool:
        return chat.are_turns(self.body.get("messages"))  # a server with one model needs no name

    def messages(self) -> list[Json]:
        return [_message(given) for given in objects(self.body.get("messages"))]

    def reply(self, records: list[Json]) -> Reply:
        pieces = [piece for record in records for piece in _first_choice(record)]
        calls: dict[Any, Json] = {}
        for piece in pieces:
            for position, part in enumerate(objects(piece.get("tool_calls"))):
                _add_to_call(calls, position, _call(part), part.get("index"))
        texts = [chat.content(piece.get("content") or piece.get("refusal")) for piece in pieces]
        text = "".join(text for text in texts if isinstance(text, str))
        said = chat.message("assistant", text or None, calls.values()) if pieces else None
        return Reply(said, usage_in(records), str(last(records, "model") or ""))

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.openai_chat(said, stream=bool(self.body.get("stream")))

    def texts(self, record: Json) -> Iterator[Text]:
        return (Text(piece, "content") for piece in _first_choice(record))


class Embeddings(ModelCall):
    """A call for embeddings, in OpenAI's form."""

    path = re.compile(rf"{BASE}/embeddings")
    prompt_fields = ("input",)
    seller = "openai"

    def has_shape(self) -> bool:
        return bool(self.model) and isinstance(self.body.get("input"), str | list)

    def messages(self) -> list[Json]:
        given = self.body.get("input")
        inputs = given if isinstance(given, list) else [given]
        return [chat.message("user", text) for text in inputs if isinstance(text, str)]

    def reply(self, records: list[Json]) -> Reply:
        return Reply(None, usage_in(records), str(last(records, "model") or ""))


def _message(given: Json) -> Json:
    role, parts = text_at(given, "role"), given.get("content")
    if role == "tool":
        return chat.tool_result(text_at(given, "tool_call_id"), parts)
    return chat.message(role, parts, map(_call, objects(given.get("tool_calls"))))


def _call(given: Json) -> Json:
    tool = given.get("function") or given.get("custom")
    arguments = at(tool, "arguments") or text_at(tool, "input")
    return chat.tool_call(text_at(given, "id"), text_at(tool, "name"), arguments)


def _add_to_call(calls: dict[Any, Json], position: int, part: Json, index: Any) -> None:
    """Some compatible servers give no index, or the same to all calls: a new id is a new call."""
    place = index if isinstance(index, int) else position
    call = next((calls[key] for key in reversed(calls) if key[0] == place), None)
    if call is None or part["id"] not in ("", call["id"]):
        calls[place, part["id"]] = part
    else:
        call["function"]["name"] = call["function"]["name"] or part["function"]["name"]
        call["function"]["arguments"] += part["function"]["arguments"]


def _first_choice(record: Json) -> list[Json]:
    choices = [choice for choice in objects(record.get("choices")) if not choice.get("index")]
    return objects([choice.get("delta") or choice.get("message") for choice in choices])


def usage_in(records: list[Json]) -> Usage | None:
    if not (usage := last(records, "usage")):
        return None
    cached = count_at(usage, "prompt_tokens_details", "cached_tokens")
    output = chat.output_tokens(usage, "prompt_tokens", "completion_tokens")
    return Usage(count_at(usage, "prompt_tokens"), output, cached)
