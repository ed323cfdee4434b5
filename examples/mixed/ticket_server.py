"""An MCP server on stdio, with no library. Its one tool adds a line to the given file."""

import json
import sys
from pathlib import Path
from typing import Any

ADD_NOTE = {
    "name": "add_note",
    "description": "Add a note to an order's ticket.",
    "inputSchema": {
        "type": "object",
        "properties": {"order_id": {"type": "integer"}, "text": {"type": "string"}},
        "required": ["order_id", "text"],
    },
    "annotations": {"readOnlyHint": False},
}


def outcome(method: str, params: dict[str, Any], notes: Path) -> dict[str, Any]:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "tickets", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": [ADD_NOTE]}}
    if method == "tools/call" and params["name"] == "add_note":
        with notes.open("a", encoding="utf-8") as file:
            print(json.dumps(params["arguments"]), file=file)
        return {"result": {"content": [{"type": "text", "text": "noted"}]}}
    return {"error": {"code": -32601, "message": "no such method or tool"}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            answer = outcome(message["method"], message.get("params", {}), Path(sys.argv[1]))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
