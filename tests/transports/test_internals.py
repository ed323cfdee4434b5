"""These fail, and name the cause, when an upgrade moves a private name that the servers rely on."""

import inspect

import pytest
from aiohttp import http_writer, web
from mitmproxy.proxy.layers.http import _http1
from mitmproxy.proxy.layers.tls import TLSLayer
from mitmproxy.proxy.server import ConnectionHandler


@pytest.mark.parametrize(
    ("owner", "use"),
    [
        (ConnectionHandler.handle_connection, "await self.server_event(events.DataReceived("),
        (ConnectionHandler.handle_connection, "await self.server_event(events.ConnectionClosed("),
        (ConnectionHandler.server_event, "self.hook_task(command)"),
        (ConnectionHandler.server_event, "writer = self.transports[command.connection].writer"),
        (_http1.make_body_reader, "ChunkedReader()"),
        (_http1, "def read_headers("),
        (_http1.Http1Connection, "def _handle_event("),
        (_http1.Http1Server, "self.state = self.wait"),
        (_http1, "self.buf.maybe_extract_lines()"),
        (web.StreamResponse, "await self._prepare_headers()"),
        (web.StreamResponse.keep_alive.fget, "return self._keep_alive"),
        (web.RequestHandler.finish_response, "await prepare_meth(request)"),
        (http_writer.StreamWriter, "= _serialize_headers(status_line, headers)"),
        (TLSLayer.receive_data, 'commands.Log(f"TLS Error: {e}"'),
    ],
)
def test_the_library_still_goes_through_what_is_wrapped(owner, use):
    assert use in inspect.getsource(owner)
