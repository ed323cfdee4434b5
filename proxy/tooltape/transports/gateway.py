"""The only part of replay that dials out, and only with the write guard's permit."""

import socket
import ssl
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from tooltape.replay.guard import ConnectionPermit, Permit
from tooltape.replay.spans import PARENT_HEADER
from tooltape.transports import certificates
from tooltape.transports.captured import sockets
from tooltape.wire.codings import HOP_HEADERS, unwrap
from tooltape.wire.limits import MAX_BODY_BYTES
from tooltape.wire.message import Ending, Response, decode_headers

_CONNECT_TIMEOUT_S = 30
_FOR_TOOLTAPE = {"x-tooltape-run", "x-tooltape-token", PARENT_HEADER}
_NOT_FORWARDED = HOP_HEADERS | _FOR_TOOLTAPE | {"host", "content-length"}


class Fetch:
    """One answer on its way from a real API."""

    def __init__(self) -> None:
        self.head: Response | None = None
        self.ending: Ending = "silence"
        self.upstream: aiohttp.ClientResponse | None = None
        self._body = bytearray()

    async def chunks(self) -> AsyncIterator[bytes]:
        if self.upstream is None:
            return
        try:
            async for chunk in self.upstream.content.iter_any():
                if len(self._body) <= MAX_BODY_BYTES:
                    self._body += chunk
                yield chunk
        except (aiohttp.ClientError, OSError):
            self.ending = "reset"
        else:
            self.ending = "complete"

    @property
    def response(self) -> Response | None:
        """What has come so far, decoded; without its body if that is over the limit."""
        if self.head is None:
            return None
        try:
            return unwrap(self.head.with_body(bytes(self._body)))
        except ValueError:
            return self.head


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """On these errors aiohttp would send a PUT or DELETE again, and the ledger would show one."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientError from error


def _alert_in(error: Exception) -> str | None:
    is_refusal = certificates.is_refusal_of_client(f"{error} {error.__cause__}")
    return "it seems to want a client certificate, and replay sends none" if is_refusal else None


class Gateway:
    """Fetches the answers that the write guard permits, from the real APIs."""

    def __init__(self, upstream_ca: Path | None = None, proxy: str | None = None) -> None:
        self.failures: Counter[str] = Counter()
        """Why origins could not be reached."""
        self._upstream_ca, self._proxy = upstream_ca, proxy
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    def _connect(self) -> aiohttp.ClientSession:
        if self._session is None:
            trust: ssl.SSLContext = certificates.client_context(self._upstream_ca)
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=trust, limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT_S),
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
                auto_decompress=False,
                proxy=self._proxy,
                max_line_size=2**18,
                max_field_size=2**18,
            )
        return self._session

    async def join(self, permit: ConnectionPermit, connection: socket.socket) -> None:
        """Pass a connection's bytes to and from the address that the permit names, unread."""
        try:
            server = await sockets.dial(permit.host, permit.port)
        except OSError:
            self.failures[f"{permit.origin} could not be reached: no connection"] += 1
            return
        with server:
            await sockets.splice(connection, server)

    @asynccontextmanager
    async def fetching(self, permit: Permit, fetch: Fetch) -> AsyncIterator[None]:
        """Send the request to its own origin, whatever its Host says, and follow no redirect."""
        request = permit.request
        headers = request.without_headers(_NOT_FORWARDED).headers
        try:
            fetch.upstream = await self._connect().request(
                request.method,
                URL(request.url, encoded=True),
                headers=CIMultiDict(headers),
                data=request.body or None,
                allow_redirects=False,
                middlewares=() if permit.is_read else (_only_once,),
            )
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
            fetch.ending = "unreachable"
            self.failures[f"{request.origin} could not be reached: gateway_proxy failed"] += 1
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            fetch.ending = "unreachable"
            is_untrusted = isinstance(error, aiohttp.ClientConnectorCertificateError)
            untrusted = "its certificate failed verification; see --upstream-ca"
            cause = untrusted if is_untrusted else _alert_in(error) or "no connection"
            self.failures[f"{request.origin} could not be reached: {cause}"] += 1
        except (aiohttp.ClientError, OSError, ValueError) as error:
            fetch.ending = "reset"
            if alert := _alert_in(error):
                self.failures[f"{request.origin} could not be reached: {alert}"] += 1
        else:
            fetch.head = Response(
                status=fetch.upstream.status, headers=decode_headers(fetch.upstream.raw_headers)
            )
        try:
            yield
        finally:
            if fetch.upstream:
                fetch.upstream.release()
