"""Amazon Bedrock's Converse API, and its Titan embeddings."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.models import chat, stub_responses
from tooltape.tools.models.call import MODEL, PREFIX, ModelCall, Text
from tooltape.tools.models.chat import Json, Reply, at, count_at, last, objects, text_at
from tooltape.tools.prices import Usage
from tooltape.wire import jsontext
from tooltape.wire.message import Response, json_response

_UNSPOKEN = frozenset({"toolUse", "toolResult", "reasoningContent", "cachePoint"})
_ERRORS = {
    400: "ValidationException",
    429: "ThrottlingException",
    500: "InternalServerException",
    503: "ServiceUnavailableException",
}


class _Bedrock(ModelCall):
    seller = "aws"

    def error(self, status: int, kind: str, message: str) -> Response:
        name = _ERRORS.get(status, kind)
        return json_response(status, {"message": message}, (("x-amzn-ErrorType", name),))


class Converse(_Bedrock):
    """A call to Bedrock's Converse API."""

    path = re.compile(
        rf"{PREFIX}/model/{MODEL}/(?:converse|converse-stream|(?P<count>count-tokens))"
    )
    prompt_fields = ("system", "messages", "input")

    @property
    def _prompt(self) -> Any:
        return at(self.body, "input", "converse") if self.only_counts else self.body

    def has_shape(self) -> bool:
        return chat.are_turns(at(self._prompt, "messages"))

    def messages(self) -> list[Json]:
        messages = chat.turn("system", _spoken(objects(at(self._prompt, "system"))))
        for given in objects(at(self._prompt, "messages")):
            blocks = objects(given.get("content"))
            results = map(_result, objects([block.get("toolResult") for block in blocks]))
            messages += chat.turn(text_at(given, "role"), _spoken(blocks), _calls(blocks), results)
        return messages

    def reply(self, records: list[Json]) -> Reply:
        blocks = objects(last(records, "output", "message", "content")) or _streamed_blocks(records)
        text = "".join(text_at(block, "text") for block in blocks)
        said = chat.message("assistant", text or None, _calls(blocks)) if blocks else None
        counts = last(records, "usage") or last(records, "metadata", "usage")
        fresh, output, cached, written = (
            count_at(counts, f"{name}Tokens")
            for name in ("input", "output", "cacheReadInput", "cacheWriteInput")
        )
        writes = objects(at(counts, "cacheDetails"))
        for_an_hour = sum(count_at(one, "inputTokens") for one in writes if one.get("ttl") == "1h")
        usage = Usage(fresh + cached + written, output, cached, written, min(for_an_hour, written))
        return Reply(said, usage if counts else None)

    def saying(self, said: stub_responses.StubReply) -> Response:
        return stub_responses.bedrock(said, stream=self.request.path.endswith("-stream"))

    def texts(self, record: Json) -> Iterator[Text]:
        whole = at(record, "output", "message", "content")
        for holder in objects(whole or at(record, "contentBlockDelta", "delta")):
            yield Text(holder, "text")


class TitanEmbeddings(_Bedrock):
    """A call to a Titan model for embeddings."""

    path = re.compile(rf"{PREFIX}/model/(?=amazon\.titan-embed){MODEL}/invoke")
    prompt_fields = ("inputText",)

    def has_shape(self) -> bool:
        return bool(self.messages())

    def messages(self) -> list[Json]:
        return chat.turn("user", text_at(self.body, "inputText"))

    def reply(self, records: list[Json]) -> Reply:
        tokens = count_at(records[0], "inputTextTokenCount")
        return Reply(usage=Usage(tokens) if tokens else None)


def _spoken(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if _UNSPOKEN.isdisjoint(block)]


def _calls(blocks: list[Json]) -> list[Json]:
    return [
        chat.tool_call(text_at(use, "toolUseId"), text_at(use, "name"), use.get("input"))
        for use in objects([block.get("toolUse") for block in blocks])
    ]


def _result(result: Json) -> Json:
    parts = [
        {"text": jsontext.dump(part["json"])} if "json" in part else part
        for part in objects(result.get("content"))
    ]
    return chat.tool_result(text_at(result, "toolUseId"), parts)


def _streamed_blocks(records: list[Json]) -> list[Json]:
    """Only a tool's block has an opening event; text begins with its first piece."""
    blocks: dict[int, Json] = {}
    for record in records:
        for event in objects(record.get("contentBlockStart") or record.get("contentBlockDelta")):
            opening = next(iter(objects(event.get("start"))), {})
            block = blocks.setdefault(count_at(event, "contentBlockIndex"), opening)
            block["text"] = text_at(block, "text") + text_at(event, "delta", "text")
            for use in objects(block.get("toolUse")):
                use["input"] = text_at(use, "input") + text_at(event, "delta", "toolUse", "input")
    return list(blocks.values())
