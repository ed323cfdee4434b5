"""A tool-calling support agent for the example shop, on any OpenAI-compatible endpoint.

The instruction comes in TOOLTAPE_INSTRUCTION or on stdin, and the answer goes to stdout.

  OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL   the model; by default examples/scripted_model.py
  SHOP_URL, SHOP_TOKEN                            the shop
"""

import argparse
import json
import os
import sys
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
import openai

MOST_TURNS = 12
TIMEOUT_S = 15.0
SYSTEM_PROMPT = (
    "You are a shop's support agent. Look an order up before you act on it. Amounts are in cents. "
    "Refund only orders that are paid, shipped or delivered, and never twice. If a refund fails, "
    "read the order before you try again. Say only what the tools have confirmed."
)


class Tool(NamedTuple):
    description: str
    method: str
    path: str
    parameters: dict[str, str]


TOOLS = {
    "get_order": Tool("Read an order.", "GET", "/orders/{order_id}", {"order_id": "integer"}),
    "list_refunds": Tool(
        "List an order's refunds.", "GET", "/orders/{order_id}/refunds", {"order_id": "integer"}
    ),
    "get_customer": Tool(
        "Read a customer.", "GET", "/customers/{customer_id}", {"customer_id": "integer"}
    ),
    "search": Tool("Find orders by item or customer.", "POST", "/search", {"query": "string"}),
    "refund": Tool(
        "Pay an amount back.", "POST", "/refunds", {"order_id": "integer", "amount": "integer"}
    ),
}


def declaration(name: str, tool: Tool) -> Any:
    properties = {parameter: {"type": kind} for parameter, kind in tool.parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    function = {"name": name, "description": tool.description, "parameters": schema}
    return {"type": "function", "function": function}


def use_tool(shop: httpx.Client, name: str, arguments: str) -> str:
    """What the model is told. Failures are told too, so that it can decide what to do."""
    try:
        tool, given = TOOLS[name], json.loads(arguments)
        values = {parameter: given[parameter] for parameter in tool.parameters}
    except (LookupError, ValueError, TypeError):
        return json.dumps({"error": "no such tool, or arguments that do not fit it"})
    path = tool.path.format_map({key: quote(str(value), safe="") for key, value in values.items()})
    try:
        response = shop.request(tool.method, path, json=values if tool.method == "POST" else None)
    except httpx.TransportError as error:
        return json.dumps({"error": f"the shop did not answer ({type(error).__name__})"})
    if response.is_success:
        return response.text
    return json.dumps({"error": f"HTTP {response.status_code}", "body": response.text})


def think(model: openai.OpenAI, messages: list[Any], stream: bool) -> Any:
    request: dict[str, Any] = {
        "model": os.environ.get("OPENAI_MODEL", "scripted"),
        "messages": messages,
        "tools": [declaration(name, tool) for name, tool in TOOLS.items()],
    }
    if not stream:
        return model.chat.completions.create(**request).choices[0].message
    with model.chat.completions.stream(**request, stream_options={"include_usage": True}) as events:
        return events.get_final_completion().choices[0].message


def answer(model: openai.OpenAI, shop: httpx.Client, instruction: str, stream: bool) -> str:
    messages: list[Any] = [
        {"role": "system", "content": SYSTEM_PROMPT},
        {"role": "user", "content": instruction.strip()},
    ]
    for _ in range(MOST_TURNS):
        said = think(model, messages, stream)
        if not said.tool_calls:
            return said.content or ""
        # The SDK's own additions go, since strict servers refuse them.
        own = {"index": True, "function": {"parsed_arguments"}}
        calls = [call.model_dump(exclude=own, exclude_none=True) for call in said.tool_calls]
        messages.append({"role": "assistant", "content": said.content, "tool_calls": calls})
        for call in said.tool_calls:
            result = use_tool(shop, call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return f"I could not finish in {MOST_TURNS} turns."


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--stream", action="store_true", help="stream the model's answers")
    stream = parser.parse_args().stream
    instruction = os.environ.get("TOOLTAPE_INSTRUCTION") or sys.stdin.read()
    model = openai.OpenAI(
        base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8444/v1"),
        api_key=os.environ.get("OPENAI_API_KEY") or "none",
    )
    shop = httpx.Client(
        base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
        headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
        timeout=TIMEOUT_S,
    )
    with model, shop:
        try:
            print(answer(model, shop, instruction, stream))
        except openai.APIError as error:
            print(f"The call to the model failed: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
