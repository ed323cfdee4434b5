"""Every use of a private name of aiohttp. A test fails when an upgrade moves one."""

from aiohttp import http_writer, web

from tooltape.wire.message import header_bytes

_INVENTED = ("Content-Type", "Date", "Server")
_serialize_as_utf8 = vars(http_writer)["_serialize_headers"]


def _serialize_as_sent(first_line: str, headers: object) -> bytes:
    head: bytes = _serialize_as_utf8(first_line, headers)
    return head if head.isascii() else header_bytes(head.decode())


def keep_header_bytes() -> None:
    """aiohttp's server and client can write a header only as UTF-8."""
    vars(http_writer)["_serialize_headers"] = _serialize_as_sent


class ExactStream(web.StreamResponse):
    """Sends none of the headers that aiohttp would make up where the recording has none."""

    async def _prepare_headers(self) -> None:
        absent = [name for name in _INVENTED if name not in self.headers]
        await super()._prepare_headers()
        for name in absent:
            self.headers.popall(name, None)


class WholeResponse(web.StreamResponse):
    """An answer whose bytes are ready. aiohttp would take longer to spell it than to choose it."""

    def __init__(self, spelled: bytes, *, keep_alive: bool) -> None:
        self._spelled, self._keep_alive = spelled, keep_alive

    async def prepare(self, request: web.BaseRequest) -> None:
        await request.writer.write(self._spelled)

    async def write_eof(self, data: bytes = b"") -> None:
        """Its length has said where it ends."""
