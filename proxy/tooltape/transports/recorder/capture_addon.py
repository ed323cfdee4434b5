import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from mitmproxy import connection, http, tcp, tls

from tooltape.client import protocol
from tooltape.session.dispatcher import RecordDispatcher
from tooltape.tools.call import refusal
from tooltape.tools.protocols.mcp.call import McpHousekeeping
from tooltape.transports import certificates
from tooltape.transports.recorder import mitm_internals
from tooltape.transports.recorder.background_writer import BackgroundWriter
from tooltape.transports.recorder.capture import Capture, as_mitm, request_of, why_unreplayable
from tooltape.transports.recorder.handover import CountBlocked, Learn
from tooltape.transports.recorder.link_addon import links_of
from tooltape.transports.recorder.oversize import HEAD_PAST_BOUND, is_oversized
from tooltape.transports.recorder.routing import is_excluded
from tooltape.transports.recorder.run_id_addon import run_of
from tooltape.wire import urls
from tooltape.wire.limits import NOT_HTTP, BodyTooLargeError
from tooltape.wire.message import Ending, Request, Response, json_response

LATE_ANSWER_WAIT_S = 120.0
_BLOCKED = "--block-writes held this write back"
_TOO_LARGE = str(BodyTooLargeError())
_HTTP1 = b"http/1.1"
_QUICK_TO_READ_BYTES, _QUICK_TO_UNPACK_BYTES = 2**16, 2**11
_TEACHING = ("initialize", "server/discover", "tools/list")


class CaptureAddon:
    """Copies each exchange as it passes, for the writer. mitmproxy calls its hooks by name."""

    def __init__(
        self, server: mitm_internals.Proxyserver, runs: RecordDispatcher, writer: BackgroundWriter
    ) -> None:
        self.endings: Counter[str] = Counter()
        """The exchanges that went to the store, by how they ended."""
        self.failed_handshakes: Counter[str] = Counter()
        self.unverified: Counter[str] = Counter()
        """APIs whose certificate failed verification, by origin."""
        self.wanting_certificates: Counter[str] = Counter()
        """Hosts that turned the recorder away for want of a client certificate that they accept."""
        self.refused_tunnels = 0
        """By the upstream proxy."""
        self._server, self._runs, self._writer = server, runs, writer
        self._dropped, self._errors = writer.own_tally.dropped, writer.own_tally.internal_errors
        self._orders = count()
        self._captures: dict[str, Capture] = {}
        self._open_writes: dict[str, Capture] = {}
        """By client connection."""
        self._tickets: dict[str, str] = {}
        """For each client whose own tool is running, the key of that capture."""

    @property
    def late_writes(self) -> list[Capture]:
        """The writes whose answer is still awaited."""
        unsettled = [each for each in self._open_writes.values() if not each.settled.is_set()]
        for capture in unsettled:
            self._read(capture)
        return [capture for capture in unsettled if capture.may_write]

    @property
    def busy_runs(self) -> set[str]:
        return {capture.run_id for capture in self._captures.values() if capture.is_recorded}

    @property
    def running_tools(self) -> int:
        return len(self._tickets)

    def close(self) -> None:
        for flow_id in list(self._captures):
            self._store(flow_id, "silence")

    def client_connected(self, client: connection.Client) -> None:
        mitm_internals.ClientGate(self._server, client, partial(self._await_write, client))

    def client_disconnected(self, client: connection.Client) -> None:
        self._open_writes.pop(client.id, None)
        if client.error == HEAD_PAST_BOUND:
            self._dropped[HEAD_PAST_BOUND] += 1
        if ticket := self._tickets.pop(client.id, None):
            self._store(ticket, "silence")

    async def _await_write(self, client: connection.Client) -> None:
        """In HTTP/1.1, any sign from a client that is owed an answer means that it is leaving."""
        capture = self._open_writes.get(client.id)
        if capture and not capture.settled.is_set():
            self._read(capture)
            if not capture.may_write:
                capture.settled.set()
                return
            capture.client_gave_up = not capture.has_answer
            with suppress(TimeoutError):
                await asyncio.wait_for(capture.settled.wait(), LATE_ANSWER_WAIT_S)
            capture.settled.set()

    def tls_clienthello(self, data: tls.ClientHelloData) -> None:
        # Replay speaks HTTP/1.1, and only there can a late answer be awaited.
        if _HTTP1 in data.context.client.alpn_offers:
            data.context.client.alpn_offers = [_HTTP1]
            data.context.client.alpn = _HTTP1

    def tls_failed_client(self, data: tls.TlsData) -> None:
        if address := data.context.server.address:
            self.failed_handshakes[urls.origin_of("https", *address[:2])] += 1

    def tls_failed_server(self, data: tls.TlsData) -> None:
        is_untrusted = "ertificate" in (data.conn.error or "") and not _refused_client(data.conn)
        if isinstance(data.conn, connection.Server) and is_untrusted:
            self.unverified[urls.origin_of("https", *(data.conn.address or ("?", 443))[:2])] += 1

    def request(self, flow: http.HTTPFlow) -> None:
        if flow.response or flow.error:
            return
        if protocol.is_local(flow.request.host):
            self._take_local(flow)
        elif self._runs.block_writes or not is_excluded(flow):
            self._take(flow)

    def _take_local(self, flow: http.HTTPFlow) -> None:
        """A function or a stdio server runs beside the agent, and says what came of it."""
        client = flow.client_conn
        if flow.request.url.startswith(f"{protocol.OUTCOMES}/"):
            flow.response = http.Response.make(204)
            if capture := self._captures.get(ticket := self._tickets.pop(client.id, "")):
                self._store(ticket, capture.take_outcome(flow.request), client)
            return
        if flow.request.url.startswith(f"{protocol.DECLARED}/"):
            flow.response = as_mitm(json_response(200, self._runs.local_tools))
            return
        self._take(flow)
        if not flow.response:
            ticket = f"ticket-{flow.id}"
            flow.response = http.Response.make(202, b"", {protocol.TICKET_HEADER: ticket})
            if self._runs.block_writes:
                flow.response.headers[protocol.BLOCKING_HEADER] = "writes"
            self._open_writes.pop(client.id, None)  # the client's next word is not its leaving
            if capture := self._captures.pop(flow.id, None):
                self._captures[ticket], self._tickets[client.id] = capture, ticket

    def _take(self, flow: http.HTTPFlow) -> None:
        if self._runs.block_writes:
            # mitmproxy forwards a request whose hook raises, so refuse first and allow after.
            flow.response = as_mitm(refusal(501, "tooltape_miss", _BLOCKED))
        try:
            self._admit(flow)
        except BodyTooLargeError as error:
            self._drop(flow, str(error))
            if self._runs.block_writes:
                flow.response = as_mitm(refusal(413, "tooltape_refused", str(error)))
        except Exception as error:
            self._errors.note(error)
            fate = "held back" if flow.response else "passed on"
            self._drop(flow, f"a request could not be read ({type(error).__name__}) and was {fate}")

    def _drop(self, flow: http.HTTPFlow, reason: str) -> None:
        if is_excluded(flow):  # no cassette would have had it
            self._dropped[reason] += 1
        else:
            self._writer.drop(reason, run_of(flow))

    def _admit(self, flow: http.HTTPFlow) -> None:
        if is_oversized(flow):
            raise BodyTooLargeError
        request = request_of(flow)
        capture = Capture(request, next(self._orders), run_of(flow))
        capture.is_recorded, capture.links = not is_excluded(flow), links_of(flow)
        if self._runs.block_writes:
            call = capture.call = self._runs.read(request, capture.run_id)
            # After an upgrade, to a WebSocket say, writes would pass unseen.
            if self._runs.holds_back(call) or request.header("upgrade"):
                flow.response = as_mitm(call.miss(_BLOCKED))
                self._writer.submit(CountBlocked(request))
                return
            flow.response = None
        self._captures[flow.id] = capture
        flow.metadata["undialled"] = flow.server_conn.id
        if _may_teach(request):  # any other is read only if its client leaves or at a stop
            self._read(capture)
        if flow.request.http_version.startswith("HTTP/1") and capture.may_write:
            self._open_writes[flow.client_conn.id] = capture

    def _read(self, capture: Capture) -> None:
        with self._errors.caught():  # what cannot be read counts as a write
            capture.call = capture.call or self._runs.read(capture.request, capture.run_id)

    def _learn(self, capture: Capture) -> None:
        """The agent's next call may depend on a tool list, so this cannot wait for the writer."""
        if isinstance(capture.call, McpHousekeeping) and capture.call.method in _TEACHING:
            with self._errors.caught():  # the tools then stay writes
                answer = capture.answer_so_far()
                if answer and self._runs.learn(capture.call, answer, capture.run_id):
                    self._writer.submit(Learn(capture.request, answer, capture.run_id))

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        capture = self._captures.get(flow.id)
        if flow.response is None:
            return
        if capture is None:
            is_own = protocol.is_local(flow.request.host)
            flow.response.stream = flow.response.status_code != 101 and not is_own
            return
        if flow.response.status_code == 101:
            self._captures.pop(flow.id).settled.set()  # counted when the other protocol starts
            return
        head = capture.begin_answer(flow.response)
        if capture.client_gave_up:
            return  # mitmproxy buffers it, since writing to the closed socket would end the flow
        if head.is_event_stream:
            capture.settled.set()
        flow.response.stream = self._tee(flow, capture, head)

    def _tee(
        self, flow: http.HTTPFlow, capture: Capture, head: Response
    ) -> Callable[[bytes], list[bytes]]:
        length = head.header("content-length")
        # A client acts on an answer's event without waiting for the end of its stream.
        teaches_early = head.is_event_stream and capture.request.method == "POST"

        def tee(chunk: bytes) -> list[bytes]:
            with self._errors.caught():  # an error here would leave the agent hanging
                if chunk and str(capture.add_chunk(chunk)) == length:
                    self._store(flow.id, "complete", flow.client_conn)  # ahead of the last byte
                elif chunk and teaches_early:
                    self._learn(capture)
            return [chunk] if chunk else []

        return tee

    def response(self, flow: http.HTTPFlow) -> None:
        if is_oversized(flow) and (late := self._captures.pop(flow.id, None)):
            late.settled.set()
            self._drop(flow, _TOO_LARGE)
        if (capture := self._captures.get(flow.id)) and flow.response and flow.response.raw_content:
            capture.add_chunk(flow.response.raw_content)
        self._store(flow.id, "complete", flow.client_conn)

    def error(self, flow: http.HTTPFlow) -> None:
        self.refused_tunnels += bool(flow.error and "refused HTTP CONNECT" in flow.error.msg)
        if flow.error and _refused_client(flow.server_conn, flow.error.msg):
            self.wanting_certificates[flow.request.host] += 1
        if capture := self._captures.get(flow.id):
            self._store(flow.id, _ending_of(flow, capture), flow.client_conn)
        elif is_oversized(flow) and not (flow.request.timestamp_end or is_excluded(flow)):
            self._drop(flow, _TOO_LARGE)  # it never reached `request`
        if (capture or is_excluded(flow) or is_oversized(flow)) and flow.killable:
            flow.kill()  # the agent must see the failure, not mitmproxy's own 502 page

    def websocket_start(self, flow: http.HTTPFlow) -> None:
        self._dropped[NOT_HTTP] += 1

    def tcp_start(self, flow: tcp.TCPFlow) -> None:
        self._dropped[NOT_HTTP] += 1

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        if flow.websocket:
            del flow.websocket.messages[:-1]  # mitmproxy would keep them all

    def tcp_message(self, flow: tcp.TCPFlow) -> None:
        del flow.messages[:-1]

    def _store(self, flow_id: str, ending: Ending, client: connection.Client | None = None) -> None:
        """While storing keeps up, the client gets nothing more until this is on disk."""
        if not (capture := self._captures.pop(flow_id, None)):
            return
        capture.settled.set()
        self._learn(capture)
        if not capture.is_recorded:
            return
        job = capture.job(ending)
        if reason := why_unreplayable(job.head):
            self._writer.drop(reason, capture.run_id)
            return
        self.endings[job.head.ending] += 1
        holdable = mitm_internals.writer_of(self._server, client) if client else None
        hold = holdable.hold if holdable else None
        self._writer.submit(job, capture.request.body, *capture.chunks, hold=hold)
        capture.chunks.clear()  # `_open_writes` has the capture for as long as its client idles


def _may_teach(request: Request) -> bool:
    """Whether it may ask an MCP server for its tools, and is quick to read."""
    if request.header("content-encoding"):
        return len(request.body) <= _QUICK_TO_UNPACK_BYTES
    return len(request.body) <= _QUICK_TO_READ_BYTES and b'"jsonrpc"' in request.body


def _refused_client(api: connection.Connection, error: str = "") -> bool:
    return certificates.is_refusal_of_client(f"{api.error} {error}")


def _ending_of(flow: http.HTTPFlow, capture: Capture) -> Ending:
    if _refused_client(flow.server_conn) and not capture.has_answer:
        return "unreachable"
    client_left = not flow.client_conn.state & connection.ConnectionState.CAN_READ
    # While a late answer is awaited mitmproxy has not been told, so a failure is the API's.
    if client_left and not (capture.client_gave_up and not capture.settled.is_set()):
        return "silence"
    api = flow.server_conn
    if api.via:  # behind a proxy, the flow gets a connection of its own once that stands
        return "unreachable" if api.id == flow.metadata["undialled"] else "reset"
    was_sent = api.timestamp_tcp_setup is not None and (api.tls_established or not api.tls)
    return "reset" if was_sent else "unreachable"
