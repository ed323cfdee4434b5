"""The recording server: mitmproxy with as few of its addons as will do."""

import asyncio
import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from mitmproxy.addons.core import Core
from mitmproxy.addons.next_layer import NextLayer
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.addons.tlsconfig import TlsConfig
from mitmproxy.master import Master
from mitmproxy.options import Options

from tooltape.errors import TooltapeError
from tooltape.production.run_folder import RunFolder
from tooltape.session.record import RecordSession
from tooltape.tools.catalog import Catalog
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK, Reverse, listen, own_origins
from tooltape.transports.recorder import mitm_internals, oversize
from tooltape.transports.recorder.admission import AuthAddon, check_exposure
from tooltape.transports.recorder.background_writer import BackgroundWriter
from tooltape.transports.recorder.capture_addon import CaptureAddon
from tooltape.transports.recorder.routing import RoutingAddon
from tooltape.transports.recorder.settings import RecordSettings
from tooltape.transports.recorder.upstream_proxy import UpstreamProxy
from tooltape.wire import urls


class Recorder:
    def __init__(
        self,
        recording: RecordSession | RunFolder,
        catalog: Catalog,
        reverse: Reverse | None = None,
        *,
        block_writes: bool = False,
        upstream_ca: Path | None = None,
        settings: RecordSettings | None = None,
        upstream: UpstreamProxy | None = None,
        host: str = LOOPBACK,
        token: str | None = None,
    ) -> None:
        check_exposure(host, token)
        self._server = Proxyserver()
        self._recording, self._host = recording, host
        self._upstream_ca = upstream_ca
        self._block_writes = block_writes
        dropped = recording.tally.dropped
        self._writer = BackgroundWriter(dropped)
        self._upstream = upstream
        self.auth = AuthAddon(token)
        self.routing = RoutingAddon(
            settings or RecordSettings(), reverse, dropped, block_writes=block_writes
        )
        self.capture_addon = CaptureAddon(
            self._server, recording, catalog, self._writer, block_writes=block_writes
        )

    @asynccontextmanager
    async def serving(self, port: int) -> AsyncIterator[int]:
        """Yields the port. All that was seen is stored when the block ends."""
        listen(port, self._host).close()  # mitmproxy only logs a failure to bind
        _silence_mitmproxy()
        mitm_internals.drop_trailers_and_interim_answers()
        oversize.bound_buffers()
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            extra = [self._upstream_ca] if self._upstream_ca else []
            trusted = certificates.write_trust_bundle(Path(scratch, "trusted.pem"), *extra)
            master = Master(Options(confdir=str(certificates.authority_folder())))
            # Each hook runs through the addons in this order.
            own = filter(None, [self.auth, self.routing, self.capture_addon, self._upstream])
            master.addons.add(Core(), self._server, *own, NextLayer(), TlsConfig())
            mode = f"upstream:{self._upstream.origin}" if self._upstream else "regular"
            master.options.update(
                mode=[f"{mode}@{self._host}:{port}"],
                connection_strategy="lazy",
                rawtcp=not self._block_writes,  # what is not HTTP could be a write
                ssl_verify_upstream_trusted_ca=str(trusted),
            )
            tidying = asyncio.create_task(self._keep_tidy())
            try:
                if not await self._server.setup_servers():
                    raise TooltapeError(f"cannot listen on port {port}; choose another")
                await master.running()
                port = self._server.listen_addrs()[0][1]
                address = urls.origin_of("http", self._host, port)
                self.routing.own_origins = own_origins(port) | {address}
                yield port
            finally:
                tidying.cancel()
                await self._server.servers.update([])
                await master.done()
                self.capture_addon.close()
                self._writer.close()

    async def _keep_tidy(self) -> None:
        if not isinstance(folder := self._recording, RunFolder):
            return
        while True:
            chore = self._writer.chore(partial(folder.tidy, self.capture_addon.busy_runs))
            await asyncio.wait([asyncio.wrap_future(chore)])
            await asyncio.sleep(min(1.0, folder.settings.idle_seconds / 2))


def _silence_mitmproxy() -> None:
    """Its log lines quote URLs, headers and bodies that have not been sanitized."""
    for name in ("mitmproxy", "hpack", "quic"):
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.setLevel(logging.CRITICAL + 1)
