"""A support agent that resends its whole conversation, and what its model says.

`chat_agent.py ORIGIN TURNS` is the agent. It imports little, so that it starts fast.
"""

import http.client
import json
import os
import sys
from urllib.parse import urlsplit

FIRST = 1_000_000
SYSTEM = "You work for a shop's support desk. Look an order up before you speak of it. " * 12
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"{name.replace('_', ' ').capitalize()}, given the order's number.",
            "parameters": {"type": "object", "properties": {"order_id": {"type": "integer"}}},
        },
    }
    for name in ("get_order", "cancel_order", "refund_order", "track_order")
]


def converse(origin, turns):
    """Each turn is a question, two model calls and a tool call."""
    proxy = urlsplit(os.environ.get("HTTP_PROXY") or origin)
    connection = http.client.HTTPConnection(proxy.hostname, proxy.port)
    messages = [{"role": "system", "content": SYSTEM}]

    def call(method, path, body=None):
        connection.request(method, origin + path, body, {"Content-Type": "application/json"})
        with connection.getresponse() as answer:
            text = answer.read().decode()
        if answer.status != 200:
            raise SystemExit(f"{method} {path} got {answer.status}: {text[:300]}")
        return text

    def ask():
        body = json.dumps({"model": "gpt-4o-mini", "messages": messages, "tools": TOOLS})
        reply = json.loads(call("POST", "/v1/chat/completions", body))["choices"][0]["message"]
        messages.append(reply)
        return reply

    for number in range(FIRST, FIRST + turns):
        messages.append({"role": "user", "content": f"Whom do I write to about order {number}"})
        (asked,) = ask()["tool_calls"]
        order = call("GET", f"/orders/{json.loads(asked['function']['arguments'])['order_id']}")
        messages.append({"role": "tool", "tool_call_id": asked["id"], "content": order})
        if json.loads(order)["customer"]["email"] not in ask()["content"]:
            raise SystemExit(f"the answer about order {number} is wrong")


def reply_to(messages):
    """What the model says."""
    last = messages[-1]
    if last["role"] == "tool":
        customer = json.loads(last["content"])["customer"]
        return {"role": "assistant", "content": f"Ask {customer['name']} at {customer['email']} ."}
    number = int(last["content"].split()[-1])
    function = {"name": "get_order", "arguments": json.dumps({"order_id": number})}
    asked = {"id": f"call_{number}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [asked]}


if __name__ == "__main__":
    converse(sys.argv[1], int(sys.argv[2]))
