"""A stub's words and tool calls as each provider would send them, whole or as a stream."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tooltape.tools.models.chat import Json, objects, text_at, tool_call
from tooltape.tools.models.records import JSON_LINES
from tooltape.wire import aws_frames, jsontext
from tooltape.wire.aws_frames import STRING, Frame, FrameHeader
from tooltape.wire.message import Response, json_response


class ToolUse(NamedTuple):
    """A tool call that a stubbed model asks for."""

    id: str
    name: str
    arguments: Any


class StubReply(NamedTuple):
    """What a stub makes a model say, in no provider's form."""

    id: str
    model: str
    text: str
    uses: list[ToolUse]


def stub_reply_of(result: Any, answer_id: str, model: str) -> StubReply | None:
    """Of text, or of `content` and `tool_calls`. Anything else is the provider's own body."""
    said = {"content": result} if isinstance(result, str) else result
    if not (isinstance(said, dict) and said and said.keys() <= {"role", "content", "tool_calls"}):
        return None
    content = said.get("content") or ""
    uses = []
    for number, given in enumerate(objects(said.get("tool_calls"))):
        tool = given["function"] if isinstance(given.get("function"), dict) else given
        arguments = tool.get("arguments") or {}
        if isinstance(arguments, str):
            arguments = jsontext.parse_container(arguments) or {}
        use_id = text_at(given, "id") or f"call_{answer_id}{number}"
        uses.append(ToolUse(use_id, text_at(tool, "name"), arguments))
    text = content if isinstance(content, str) else jsontext.dump(content)
    return StubReply(answer_id, model, text, uses)


def _events(values: Iterable[Json], end: str = "") -> Response:
    text = "".join(
        (f"event: {value['type']}\n" if "type" in value else "")
        + f"data: {jsontext.dump(value)}\n\n"
        for value in values
    )
    headers = (("Content-Type", "text/event-stream"),)
    return Response(status=200, headers=headers, body=(text + end).encode())


def openai_chat(reply: StubReply, *, stream: bool) -> Response:
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.uses:
        message["tool_calls"] = [
            tool_call(*use) | ({"index": index} if stream else {})
            for index, use in enumerate(reply.uses)
        ]
    head = {"id": f"chatcmpl-{reply.id}", "created": 0, "model": reply.model}
    last = {"index": 0, "finish_reason": "tool_calls" if reply.uses else "stop"}
    if not stream:
        usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)
        whole = {"object": "chat.completion", "choices": [last | {"message": message}]}
        return json_response(200, head | whole | {"usage": usage})
    choices = [{"index": 0, "delta": message, "finish_reason": None}, last | {"delta": {}}]
    chunks = (head | {"object": "chat.completion.chunk", "choices": [c]} for c in choices)
    return _events(chunks, "data: [DONE]\n\n")


def openai_responses(reply: StubReply, *, stream: bool) -> Response:
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    said = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": [part]}
    calls = [
        {"type": "function_call", "id": f"fc_{use.id}", "call_id": use.id, "name": use.name}
        | {"arguments": jsontext.dump(use.arguments)}
        for use in reply.uses
    ]
    given: list[Json] = [*([said] if reply.text else []), *calls]
    items = [item | {"status": "completed"} for item in given]
    head = {"id": f"resp_{reply.id}", "object": "response", "created_at": 0, "model": reply.model}
    whole = head | {"status": "completed", "output": items}

    def steps() -> Iterator[tuple[str, Json]]:
        yield "created", {"response": head | {"status": "in_progress", "output": []}}
        for index, item in enumerate(items):
            place = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                yield "output_item.added", place | {"item": item | {"content": []}}
                place |= {"content_index": 0, "logprobs": []}
                yield "content_part.added", place | {"part": part | {"text": ""}}
                yield "output_text.delta", place | {"delta": reply.text}
                yield "output_text.done", place | {"text": reply.text}
                yield "content_part.done", place | {"part": part}
            else:
                yield "output_item.added", place | {"item": item | {"arguments": ""}}
                yield "function_call_arguments.delta", place | {"delta": item["arguments"]}
                yield "function_call_arguments.done", place | {"arguments": item["arguments"]}
            yield "output_item.done", {"output_index": index, "item": item}
        yield "completed", {"response": whole}

    if not stream:
        return json_response(200, whole)
    return _events(
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(steps())
    )


def anthropic(reply: StubReply, *, stream: bool) -> Response:
    blocks: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": use.id, "name": use.name, "input": use.arguments}
        for use in reply.uses
    ]
    usage = {"input_tokens": 0, "output_tokens": 0}
    head = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "usage": usage}
    head["model"] = reply.model
    stop = {"stop_reason": "tool_use" if reply.uses else "end_turn", "stop_sequence": None}
    if not stream:
        return json_response(200, head | stop | {"content": blocks})
    events: list[Json] = [{"type": "message_start", "message": head | {"content": []}}]
    for index, block in enumerate(blocks):
        if "text" in block:
            opening, delta = block | {"text": ""}, block | {"type": "text_delta"}
        else:
            opening = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": jsontext.dump(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": opening},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    closing: Json = {"type": "message_delta", "delta": stop, "usage": usage}
    return _events([*events, closing, {"type": "message_stop"}])


def gemini(reply: StubReply, *, stream: bool, as_events: bool) -> Response:
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": use.name, "args": use.arguments}} for use in reply.uses]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    whole = {"candidates": [candidate], "modelVersion": reply.model}
    if stream and as_events:
        return _events([whole])
    return json_response(200, [whole] if stream else whole)


def ollama(reply: StubReply, said: Json, *, stream: bool) -> Response:
    head = {"model": reply.model, "created_at": "1970-01-01T00:00:00Z"}
    whole = json_response(200, head | said | {"done": True, "done_reason": "stop"})
    if stream:
        return whole.with_header("Content-Type", JSON_LINES).with_body(whole.body + b"\n")
    return whole


def bedrock(reply: StubReply, *, stream: bool) -> Response:
    blocks: list[Json] = [{"text": reply.text}] if reply.text else []
    blocks += [
        {"toolUse": {"toolUseId": use.id, "name": use.name, "input": use.arguments}}
        for use in reply.uses
    ]
    stop = {"stopReason": "tool_use" if reply.uses else "end_turn"}
    usage = dict.fromkeys(("inputTokens", "outputTokens", "totalTokens"), 0)
    counts = {"usage": usage, "metrics": {"latencyMs": 0}}
    if not stream:
        output = {"message": {"role": "assistant", "content": blocks}}
        return json_response(200, {"output": output, **stop, **counts})
    frames = [_frame("messageStart", {"role": "assistant"})]
    for index, block in enumerate(blocks):
        place, delta = {"contentBlockIndex": index}, block
        if use := block.get("toolUse"):
            delta = {"toolUse": {"input": jsontext.dump(use.pop("input"))}}
            frames.append(_frame("contentBlockStart", {**place, "start": block}))
        frames.append(_frame("contentBlockDelta", {**place, "delta": delta}))
        frames.append(_frame("contentBlockStop", place))
    frames += [_frame("messageStop", stop), _frame("metadata", counts)]
    headers = (("Content-Type", aws_frames.MEDIA_TYPE),)
    return Response(status=200, headers=headers, body=aws_frames.join_frames(frames))


def _frame(kind: str, value: Json) -> Frame:
    texts = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = tuple(FrameHeader(k.encode(), STRING, v.encode()) for k, v in texts.items())
    return Frame(headers, jsontext.dump(value).encode())
