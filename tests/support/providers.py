"""One answer, as each model provider spells it: some text, and a request for one tool."""

import json

from examples import scripted_model
from examples.scripted_model import pieces
from tooltape.wire import aws_frames
from tooltape.wire.aws_frames import STRING, Frame, FrameHeader

EMAIL = "nora.lindqvist@post.test"
TEXT = f"I will write to {EMAIL} about it."
ARGUMENTS = {"order_id": 1042, "email": EMAIL}
_ARGUMENTS = json.dumps(ARGUMENTS)
TOKENS = {"input": 120, "output": 30, "cached": 100}
JSON, EVENTS = "application/json", "text/event-stream"


def _whole(value):
    return JSON, json.dumps(value).encode()


def _events(values, end=""):
    names = [f"event: {value['type']}\n" if "type" in value else "" for value in values]
    lines = [f"{name}data: {json.dumps(v)}\n\n" for name, v in zip(names, values, strict=True)]
    return EVENTS, ("".join(lines) + end).encode()


def aws_stream(*events):
    def frame(kind, value):
        texts = {":event-type": kind, ":content-type": JSON, ":message-type": "event"}
        headers = tuple(FrameHeader(k.encode(), STRING, v.encode()) for k, v in texts.items())
        return Frame(headers, json.dumps(value).encode())

    return aws_frames.join_frames(frame(*event) for event in events)


def chat(stream):
    function = {"name": "notify", "arguments": _ARGUMENTS}
    call = {"id": "call_1", "type": "function", "function": function}
    message = {"role": "assistant", "content": TEXT, "tool_calls": [call]}
    whole = scripted_model.completion({"model": "gpt-4o", "messages": []}, message)
    whole["usage"] = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
    whole["usage"]["prompt_tokens_details"] = {"cached_tokens": 100}
    if not stream:
        return _whole(whole)
    return _events(list(scripted_model.chunks(whole, with_usage=True)), "data: [DONE]\n\n")


def responses(stream):
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    call = {"type": "function_call", "call_id": "call_1", "name": "notify", "arguments": _ARGUMENTS}
    usage = {
        "input_tokens": 120,
        "output_tokens": 30,
        "input_tokens_details": {"cached_tokens": 100},
    }
    whole = {"id": "resp_1", "model": "gpt-4o", "output": [said, call], "usage": usage}
    if not stream:
        return _whole(whole)
    text, tool = {"item_id": "msg_1", "output_index": 0, "content_index": 0}, {"output_index": 1}
    events = [
        ("created", {"response": whole | {"output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": said | {"content": []}}),
        ("content_part.added", text | {"part": part | {"text": ""}}),
        *(("output_text.delta", text | {"delta": p, "logprobs": []}) for p in pieces(TEXT)),
        ("output_text.done", text | {"text": TEXT, "logprobs": []}),
        ("content_part.done", text | {"part": part}),
        ("output_item.done", {"output_index": 0, "item": said}),
        ("output_item.added", tool | {"item": call | {"arguments": ""}}),
        *(("function_call_arguments.delta", tool | {"delta": p}) for p in pieces(_ARGUMENTS)),
        ("completed", {"response": whole}),
    ]
    return _events([{"type": f"response.{kind}", **fields} for kind, fields in events])


def anthropic(stream):
    use = {"type": "tool_use", "id": "call_1", "name": "notify", "input": ARGUMENTS}
    usage = {"input_tokens": 20, "output_tokens": 30, "cache_read_input_tokens": 100}
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    if not stream:
        return _whole(whole | {"content": [{"type": "text", "text": TEXT}, use], "usage": usage})

    def block(index, opening, kind, field, text):
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        for piece in pieces(text):
            yield {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": kind, field: piece},
            }
        yield {"type": "content_block_stop", "index": index}

    start = whole | {"content": [], "usage": usage | {"output_tokens": 1}}
    return _events(
        [
            {"type": "message_start", "message": start},
            *block(0, {"type": "text", "text": ""}, "text_delta", "text", TEXT),
            *block(1, use | {"input": {}}, "input_json_delta", "partial_json", _ARGUMENTS),
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use"},
                "usage": {"output_tokens": 30},
            },
            {"type": "message_stop"},
        ]
    )


def gemini(stream):
    def record(*parts):
        return {"candidates": [{"content": {"role": "model", "parts": list(parts)}}]}

    call = {"functionCall": {"id": "call_1", "name": "notify", "args": ARGUMENTS}}
    counts = {"promptTokenCount": 120, "cachedContentTokenCount": 100}
    usage = {"usageMetadata": counts | {"candidatesTokenCount": 25, "thoughtsTokenCount": 5}}
    if not stream:
        return _whole(record({"text": "Hm.", "thought": True}, {"text": TEXT}, call) | usage)
    return _events([*(record({"text": piece}) for piece in pieces(TEXT)), record(call) | usage])


def bedrock(stream):
    use = {"toolUseId": "call_1", "name": "notify"}
    usage = {"inputTokens": 20, "outputTokens": 30, "cacheReadInputTokens": 100}
    if not stream:
        content = [{"text": TEXT}, {"toolUse": use | {"input": ARGUMENTS}}]
        return _whole(
            {"output": {"message": {"role": "assistant", "content": content}}, "usage": usage}
        )

    def delta(index, value):
        return "contentBlockDelta", {"contentBlockIndex": index, "delta": value}

    return aws_frames.MEDIA_TYPE, aws_stream(
        ("messageStart", {"role": "assistant"}),
        *(delta(0, {"text": piece}) for piece in pieces(TEXT)),
        ("contentBlockStart", {"contentBlockIndex": 1, "start": {"toolUse": use}}),
        *(delta(1, {"toolUse": {"input": piece}}) for piece in pieces(_ARGUMENTS)),
        ("messageStop", {"stopReason": "tool_use"}),
        ("metadata", {"usage": usage}),
    )
