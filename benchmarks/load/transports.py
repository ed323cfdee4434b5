"""One shop's tools over each transport, as `call(tool, **arguments)`. Each keeps its connection.

Run as a script, this is the shop's real MCP server. Like a function's real body, it leaves the
file `RAN_FOR_REAL` in the working folder.
"""

import http.client
import json
import os
import subprocess
import sys
from pathlib import Path

import tooltape

RAN_FOR_REAL = Path("ran-for-real")
ORDERS = {"proxy": 1042, "captured": 1043, "function": 1044, "stdio": 1045}
"""The one that an agent reads and refunds over each transport."""
_WRITES, _VERSION = ("refund", "add_note"), "2025-06-18"
_refunded = set()


def real_shop(tool, order_id=None, **_):
    RAN_FOR_REAL.touch()
    if tool == "refund":
        _refunded.add(order_id)
    return {"id": order_id, "status": "refunded" if order_id in _refunded else "paid"}


def real_server():
    RAN_FOR_REAL.touch()
    for message in map(json.loads, sys.stdin):
        params = message.get("params")
        if message["method"] == "initialize":
            info = {"name": "shop", "version": "1"}
            result = {
                "protocolVersion": _VERSION,
                "capabilities": {"tools": {}},
                "serverInfo": info,
            }
        elif message["method"] == "tools/list":
            hints = {name: {"readOnlyHint": name not in _WRITES} for name in _FUNCTIONS}
            result = {
                "tools": [{"name": n, "inputSchema": {}, "annotations": hints[n]} for n in hints]
            }
        elif message["method"] == "tools/call":
            text = json.dumps(real_shop(params["name"], **params["arguments"]))
            result = {"content": [{"type": "text", "text": text}]}
        else:
            continue
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


def function(tool, **arguments):
    return _FUNCTIONS[tool](**arguments)


_FUNCTIONS = {
    "get_order": tooltape.tool(name="get_order", effect="read")(
        lambda order_id: real_shop("get_order", order_id)
    ),
    "refund": tooltape.tool(name="refund")(lambda order_id: real_shop("refund", order_id)),
    "add_note": tooltape.tool(name="add_note")(lambda text: real_shop("add_note")),
    "list_notes": tooltape.tool(name="list_notes", effect="read")(lambda: real_shop("list_notes")),
}


class Http:
    """With the proxy's port for `host`, give the `origin` too. Past the proxy, dial the API."""

    def __init__(self, host, origin=""):
        self._connection, self._origin = http.client.HTTPConnection(host), origin

    def __call__(self, tool, **arguments):
        path = {"get_order": "/orders/{order_id}", "refund": "/refunds"}.get(tool, "/notes")
        method, body = ("POST", json.dumps(arguments)) if tool in _WRITES else ("GET", None)
        key = f"{tool} in every trial, at {self._origin or 'the API'}"
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        self._connection.request(method, self._origin + path.format(**arguments), body, headers)
        return json.load(self._connection.getresponse())


class Stdio:
    """The client of `tooltape mcp`, in front of the real server."""

    def __init__(self):
        server = sys.executable, "-m", "tooltape", "mcp", "--", sys.executable, __file__
        self._process = subprocess.Popen(server, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._last_id = 0
        info = {"name": "load", "version": "1"}
        self._ask("initialize", protocolVersion=_VERSION, capabilities={}, clientInfo=info)
        self._send(method="notifications/initialized")
        self._ask("tools/list")

    def __call__(self, tool, **arguments):
        return json.loads(
            self._ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]
        )

    def close(self):
        self._process.communicate()

    def _ask(self, method, **params):
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        reply = json.loads(self._process.stdout.readline())
        if reply["id"] != self._last_id or "error" in reply:
            raise tooltape.TooltapeError(f"{method} got {reply}")
        return reply["result"]

    def _send(self, **message):
        os.write(
            self._process.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        )


if __name__ == "__main__":
    real_server()
