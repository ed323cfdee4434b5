"""A scripted stand-in for a model. It is no model: fixed rules choose each of its answers.

It speaks OpenAI's chat completions, streamed or not, and understands only "Refund order N."
It asks for get_order, get_customer, refund and get_order again, then sums up. After a tool's
error it gives up, except that it reads the order to learn what became of a failed refund.
Its token counts are the length of the text divided by four.
"""

import argparse
import json
import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[str, Any]
Script = Callable[[list[Message]], Message]
"""Gives the assistant's next message for a conversation."""

PORT = 8444
PIECE_LENGTH = 8


def say(text: str) -> Message:
    return {"role": "assistant", "content": text}


def ask_for(messages: list[Message], tool: str, **arguments: Any) -> Message:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def refund_script(messages: list[Message]) -> Message:
    instruction = " ".join(str(m["content"]) for m in messages if m["role"] == "user")
    if not (asked := re.search(r"refund order #?(\d+)", instruction, re.IGNORECASE)):
        return say('I only understand "Refund order N."')
    order_id = int(asked[1])
    match [_parsed(m["content"]) for m in messages if m["role"] == "tool"]:
        case [] | [_, _, _]:
            return ask_for(messages, "get_order", order_id=order_id)
        case [{"status": "paid" | "shipped" | "delivered", "customer_id": customer_id}]:
            return ask_for(messages, "get_customer", customer_id=customer_id)
        case [{"status": status}]:
            return say(f"Order {order_id} is {status}, so there is nothing to pay back.")
        case [{"total": total}, {"email": _}]:
            return ask_for(messages, "refund", order_id=order_id, amount=total)
        case [_, {"email": email}, _, {"status": "refunded", "total": total, "currency": currency}]:
            return say(f"Order {order_id} is refunded: {total / 100:.2f} {currency} to {email}.")
        case [_, _, _, _]:
            return say(f"I could not confirm the refund of order {order_id}.")
    return say("I could not finish: a tool failed.")


def _parsed(result: str) -> Any:
    try:
        return json.loads(result)
    except ValueError:
        return result


def completion(request: dict[str, Any], message: Message) -> dict[str, Any]:
    prompt, answer = len(json.dumps(request["messages"])) // 4, len(json.dumps(message)) // 4
    finish = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{len(request['messages'])}",
        "object": "chat.completion",
        "created": 0,
        "model": request.get("model", "scripted"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": answer,
            "total_tokens": prompt + answer,
        },
    }


def chunks(whole: dict[str, Any], with_usage: bool) -> Iterator[dict[str, Any]]:
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    [choice] = whole["choices"]
    for delta in _deltas(choice["message"]):
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if with_usage:
        yield head | {"choices": [], "usage": whole["usage"]}


def _deltas(message: Message) -> Iterator[Message]:
    yield {"role": "assistant"}
    yield from ({"content": piece} for piece in pieces(message["content"] or ""))
    for index, call in enumerate(message.get("tool_calls", [])):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        yield {"tool_calls": [opening]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def pieces(text: str) -> list[str]:
    return [text[start : start + PIECE_LENGTH] for start in range(0, len(text), PIECE_LENGTH)]


def respond(request: dict[str, Any], script: Script) -> tuple[str, str]:
    """The media type and the body."""
    whole = completion(request, script(request["messages"]))
    if not request.get("stream"):
        return "application/json", json.dumps(whole)
    with_usage = (request.get("stream_options") or {}).get("include_usage", False)
    events = [*map(json.dumps, chunks(whole, with_usage)), "[DONE]"]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in events)


@contextmanager
def serving(script: Script = refund_script, port: int = 0) -> Iterator[str]:
    """Gives the origin, on loopback. The base URL for a client is that and `/v1`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path != "/v1/chat/completions":
                return self.send_error(404, "only /v1/chat/completions is scripted")
            try:
                media_type, text = respond(json.loads(body), script)
            except (ValueError, LookupError, TypeError):
                return self.send_error(400, "the script cannot read this request")
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())
            return None

        def log_message(self, *_: Any) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise SystemExit(
            f"model: port {port}: {error.strerror}; choose another with --port"
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m examples.scripted_model", description=__doc__)
    parser.add_argument("--port", type=int, default=PORT)
    with suppress(KeyboardInterrupt), serving(port=parser.parse_args().port) as origin:
        print(f"model: scripted answers at {origin}/v1", flush=True)
        signal.pause()
