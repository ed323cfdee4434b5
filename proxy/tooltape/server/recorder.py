"""The recording server: mitmproxy with as few of its addons as will do."""

import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from mitmproxy.addons.core import Core
from mitmproxy.addons.next_layer import NextLayer
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.addons.tlsconfig import TlsConfig
from mitmproxy.master import Master
from mitmproxy.options import Options

from tooltape.cassette.recording import Recording
from tooltape.errors import TooltapeError
from tooltape.server import certificates, mitm_internals
from tooltape.server.listening import LOOPBACK, Reverse, listen, own_origins
from tooltape.server.tap import Tap
from tooltape.tools.catalog import Catalog


class Recorder:
    def __init__(
        self,
        recording: Recording,
        catalog: Catalog,
        reverse: Reverse | None = None,
        *,
        block_writes: bool = False,
        upstream_ca: Path | None = None,
    ) -> None:
        self._server = Proxyserver()
        self._upstream_ca = upstream_ca
        self._block_writes = block_writes
        self.tap = Tap(self._server, recording, catalog, reverse, block_writes=block_writes)

    @asynccontextmanager
    async def serving(self, port: int) -> AsyncIterator[int]:
        """Yields the port. All that was seen is stored when the block ends."""
        listen(port).close()  # mitmproxy only logs a failure to bind
        _silence_mitmproxy()
        mitm_internals.drop_trailers_and_interim_answers()
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            extra = [self._upstream_ca] if self._upstream_ca else []
            trusted = certificates.write_trust_bundle(Path(scratch, "trusted.pem"), *extra)
            master = Master(Options(confdir=str(certificates.authority_folder())))
            master.addons.add(Core(), self._server, self.tap, NextLayer(), TlsConfig())
            master.options.update(
                mode=[f"regular@{LOOPBACK}:{port}"],
                connection_strategy="lazy",
                rawtcp=not self._block_writes,  # what is not HTTP could be a write
                ssl_verify_upstream_trusted_ca=str(trusted),
            )
            try:
                if not await self._server.setup_servers():
                    raise TooltapeError(f"cannot listen on port {port}; choose another")
                await master.running()
                port = self._server.listen_addrs()[0][1]
                self.tap.own_origins = own_origins(port)
                yield port
            finally:
                await self._server.servers.update([])
                await master.done()
                self.tap.close()


def _silence_mitmproxy() -> None:
    """Its log lines quote URLs, headers and bodies that have not been sanitized."""
    for name in ("mitmproxy", "hpack", "quic"):
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.setLevel(logging.CRITICAL + 1)
