"""Serves each run's results on a loopback port of its own."""

import json
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from selectors import EVENT_READ, DefaultSelector

from benchmarks.tau.routes import request_for
from benchmarks.tau.runs import Run


class _RunServer(ThreadingHTTPServer):
    def __init__(self, run: Run) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.remaining = deque(run.calls)


class _Handler(BaseHTTPRequestHandler):
    """Gives the run's next result, if the request is the run's next call."""

    server: _RunServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sent = (self.command, self.path, json.loads(body) if body else None)
        remaining = self.server.remaining
        expected = request_for(remaining[0]) if remaining else {}
        if sent != tuple(map(expected.get, ("method", "url", "json"))):
            self.send_error(500, "not this run's next call")
            return
        call = remaining.popleft()
        result = call.result.encode()
        self.send_response_only(call.status)
        self.send_header("Content-Type", call.media_type)
        self.send_header("Content-Length", str(len(result)))
        self.end_headers()
        self.wfile.write(result)

    do_GET = do_POST = do_PUT = _answer  # noqa: N815


@contextmanager
def serving(runs: Sequence[Run]) -> Iterator[list[str]]:
    """Gives the origin of each run. All ports are closed at the end."""
    with ExitStack() as stack:
        selector = stack.enter_context(DefaultSelector())
        servers = [stack.enter_context(_RunServer(run)) for run in runs]
        for server in servers:
            selector.register(server, EVENT_READ, server)
        stopping = threading.Event()

        def accept() -> None:
            while not stopping.is_set():
                for key, _ in selector.select(0.05):
                    key.data.handle_request()

        thread = threading.Thread(target=accept)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stopping.set)
        yield [f"http://127.0.0.1:{server.server_port}" for server in servers]
