"""The airline behind its REST routes, with no socket."""

import json
import re
from urllib.parse import parse_qsl, unquote

from benchmarks.tau import routes
from benchmarks.tau.airline import Airline
from benchmarks.tau.runs import Call
from tooltape.wire.message import Request, Response

_PATTERNS = {
    tool: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route))
    for tool, route in (routes.READS | routes.WRITES).items()
}


def response_of(call: Call) -> Response:
    headers = (("Content-Type", call.media_type),)
    return Response(status=call.status, headers=headers, body=call.result.encode())


def respond(airline: Airline, request: Request) -> Response:
    path, _, query = request.target.partition("?")
    for tool, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(f"{request.method} {path}"):
            arguments = {name: unquote(value) for name, value in found.groupdict().items()}
            arguments |= dict(parse_qsl(query)) | json.loads(request.body or "{}")
            return response_of(airline.call(tool, arguments))
    return Response(status=404)
