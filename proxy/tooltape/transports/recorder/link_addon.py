"""The recorder's mitmproxy addon for the links of `--reverse`. It comes after the capture."""

from mitmproxy import http

from tooltape.transports.links import Links, LinkStream, may_link
from tooltape.transports.recorder.capture import request_of, response_of
from tooltape.transports.recorder.oversize import is_oversized
from tooltape.wire.codings import BODY_MEASURES
from tooltape.wire.limits import MAX_BODY_BYTES
from tooltape.wire.message import Message, encode_headers


def links_of(flow: http.HTTPFlow) -> Links | None:
    """None without `--reverse`."""
    return flow.metadata.get("links")


def restore_request(flow: http.HTTPFlow) -> None:
    """A link that the client sends back reaches the API as the API wrote it."""
    if (links := _port_links(flow)) and not (flow.request.stream or is_oversized(flow)):
        sent = request_of(flow)
        flow.request.data.path = links.text_for_api(flow.request.data.path)
        _update(flow.request, sent, links.for_api(sent))


def _port_links(flow: http.HTTPFlow) -> Links | None:
    return links_of(flow) if flow.metadata.get("reversed") else None


def _update(message: http.Message, old: Message, new: Message) -> None:
    if new.headers != old.headers:
        message.headers.fields = encode_headers(new.headers)
    if new.body != old.body:
        message.raw_content = new.body


class LinkAddon:
    """Points the API's links at the port, in what the client gets and not in what is stored."""

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        links, answer = _port_links(flow), flow.response
        if not (links and answer and answer.stream):
            return
        head = response_of(answer)
        length = head.header("content-length")
        if may_link(head) and length is not None and int(length) <= MAX_BODY_BYTES:
            answer.stream = False  # its new length has to go first
            return
        new_head = links.head_for_client(head)
        if may_link(head) and length is None:
            new_head = new_head.without_headers(BODY_MEASURES)
            tee, stream = answer.stream, LinkStream(head, links.text_for_client)

            def rewrite(chunk: bytes) -> list[bytes]:
                if callable(tee):
                    tee(chunk)
                return [ready] if (ready := stream.feed(chunk)) else []

            answer.stream = rewrite
        _update(answer, head, new_head)

    def response(self, flow: http.HTTPFlow) -> None:
        if (links := _port_links(flow)) and (answer := flow.response) and not answer.stream:
            whole = response_of(answer)
            _update(answer, whole, links.for_client(whole))
