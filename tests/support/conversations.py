"""Conversations as each provider's clients send them: all of it again with every call."""

from tests.support.offline import exchange, request, response

SYSTEM = "Look an order up before you speak of it. " * 10
TOOLS = [{"name": "get_order", "description": "Finds an order by its number. " * 10}]
CACHED = {"cache_control": {"type": "ephemeral"}}


def said(turns, topic="kettle"):
    """Roles and texts, up to the last question."""
    both = (
        (role, f"{role} on the {topic}, turn {turn}. " + "So it goes on. " * 20)
        for turn in range(turns)
        for role in ("user", "assistant")
    )
    return list(both)[:-1]


def _plain(texts):
    return [{"role": role, "content": text} for role, text in texts]


def _chat(texts, system=SYSTEM):
    tools = [{"type": "function", "function": tool} for tool in TOOLS]
    body = {"model": "m", "messages": _plain([("system", system), *texts]), "tools": tools}
    return "https://api.openai.com/v1/chat/completions", body


def _anthropic(texts):
    messages = [{"role": r, "content": [{"type": "text", "text": t}]} for r, t in texts]
    for message in messages[-3::2]:
        message["content"][0] |= CACHED
    body = {"model": "m", "system": SYSTEM, "messages": messages, "tools": TOOLS}
    return "https://api.anthropic.com/v1/messages", body


SHAPES = {
    "chat": _chat,
    "chat with a clock": lambda texts: _chat(texts, f"It is minute {len(texts)}."),
    "chat that forgets": lambda texts: _chat(texts[-9:]),
    "responses": lambda texts: (
        "https://api.openai.com/v1/responses",
        {"model": "m", "instructions": SYSTEM, "input": _plain(texts), "tools": TOOLS},
    ),
    "anthropic": _anthropic,
    "gemini": lambda texts: (
        "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent",
        {
            "systemInstruction": {"parts": [{"text": SYSTEM}]},
            "contents": [{"role": role, "parts": [{"text": text}]} for role, text in texts],
            "tools": [{"functionDeclarations": TOOLS}],
        },
    ),
    "bedrock": lambda texts: (
        "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/converse",
        {
            "system": [{"text": SYSTEM}],
            "messages": [{"role": role, "content": [{"text": text}]} for role, text in texts],
            "toolConfig": {"tools": [{"toolSpec": tool} for tool in TOOLS]},
        },
    ),
    "a write with a log": lambda texts: (
        "/notes",
        {"batch": [{"the log": [text for _, text in texts]}]},
    ),
}


def call(texts, shape="chat", answer=None):
    url, body = SHAPES[shape](texts)
    stream = response(
        b'data: {"n":%d}\n\n' % len(texts), 200, {"Content-Type": "text/event-stream"}
    )
    return exchange(request(f"POST {url}", body), answer or stream)


def conversation(turns, shape="chat", topic="kettle"):
    return [call(said(turn + 1, topic), shape) for turn in range(turns)]
