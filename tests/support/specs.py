"""Small API descriptions, and MCP and GraphQL exchanges."""

import json

from tests.support.offline import ORIGIN, exchange, request

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}


def record_of(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}


def operation(name, answer=None, body=None, **fields):
    fields |= {"requestBody": as_json(body)} if body else {}
    return {"operationId": name, "responses": {"200": as_json(answer)}, **fields}


def openapi(paths, schemas=None, servers=({"url": ORIGIN},)):
    parts = {"servers": list(servers), "paths": paths, "components": {"schemas": schemas or {}}}
    return {"openapi": "3.0.3", **parts}


def save(path, data):
    path.write_text(json.dumps(data), encoding="utf-8")
    return path


def mcp_tool(name, *, reads=False, takes=None, **fields):
    hints = {"readOnlyHint": reads}
    return {"name": name, "inputSchema": takes or record_of(), "annotations": hints, **fields}


def _rpc(method, params, result):
    message = {"jsonrpc": "2.0", "id": 1}
    sent = request("POST /mcp", message | {"method": method, "params": params})
    return exchange(sent, message | {"result": result})


def mcp_listing(*tools, **fields):
    return _rpc("tools/list", {}, {"tools": list(tools), **fields})


def mcp_call(name, arguments, result):
    content = [{"type": "text", "text": json.dumps(result)}]
    return _rpc("tools/call", {"name": name, "arguments": arguments}, {"content": content})


def graphql(query, data):
    return exchange(request("POST /graphql", {"query": query}), {"data": data})
