"""The recording server: mitmproxy with as few of its addons as will do."""

import logging
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mitmproxy.options import Options

from tooltape.diagnostics import InternalErrors
from tooltape.errors import TooltapeError
from tooltape.session.dispatcher import RecordDispatcher
from tooltape.tools.catalog import Catalog
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK, Reverse, listen, own_origins
from tooltape.transports.recorder import mitm_internals, oversize
from tooltape.transports.recorder.auth_addon import AuthAddon, check_exposure
from tooltape.transports.recorder.background_writer import BackgroundWriter
from tooltape.transports.recorder.capture_addon import CaptureAddon
from tooltape.transports.recorder.client_certificates import check_client_certificates, link_by_host
from tooltape.transports.recorder.drain_addon import DrainAddon
from tooltape.transports.recorder.hook_table import HookTable
from tooltape.transports.recorder.link_addon import LinkAddon
from tooltape.transports.recorder.mitm_internals import (
    Core,
    Master,
    NextLayer,
    Proxyserver,
    TlsConfig,
)
from tooltape.transports.recorder.routing import RoutingAddon
from tooltape.transports.recorder.run_id_addon import RunIdAddon
from tooltape.transports.recorder.settings import HostSettings
from tooltape.transports.recorder.status_addon import StatusAddon
from tooltape.transports.recorder.upstream_proxy import UpstreamProxy
from tooltape.wire import urls


@dataclass(frozen=True, kw_only=True)
class RecorderOptions:
    """Who may use a recorder, what it lets through, and how it reaches the APIs."""

    hosts: HostSettings = field(default_factory=HostSettings)
    reverse: Reverse | None = None
    block_writes: bool = False
    upstream_ca: Path | None = None
    client_certificates: Mapping[str, Path] = field(default_factory=dict)
    upstream: UpstreamProxy | None = None
    host: str = LOOPBACK
    token: str | None = None

    def __post_init__(self) -> None:
        check_exposure(self.host, self.token)
        certificates.check_certificates(self.upstream_ca)
        check_client_certificates(self.client_certificates)


class Recorder:
    """The HTTP proxy that passes traffic on to the real APIs, and a copy of it to a store."""

    def __init__(
        self, writer: BackgroundWriter, catalog: Catalog, options: RecorderOptions
    ) -> None:
        """The writer's store must be open."""
        self.options, self._server = options, Proxyserver()
        has_runs, blocks = writer.report.folder is not None, options.block_writes
        runs = RecordDispatcher(catalog, has_runs=has_runs, block_writes=blocks)
        self.writer, self.auth = writer, AuthAddon(options.token)
        dropped = writer.own_tally.dropped
        self.routing = RoutingAddon(options.hosts, options.reverse, dropped, block_writes=blocks)
        self.capture_addon = CaptureAddon(self._server, runs, writer)
        self.status = StatusAddon(self.routing.is_for_port, self.auth.is_token)
        self.auth.is_exempt = self.status.lets_in
        self._drain = DrainAddon()

    @property
    def in_flight(self) -> int:
        """The calls whose clients are waiting for an answer."""
        return self._drain.in_flight + self.capture_addon.running_tools

    @property
    def is_draining(self) -> bool:
        return self._drain.is_draining

    @property
    def is_drained(self) -> bool:
        """Whether every answer has left this process. Storing goes on after that."""
        is_busy = self.in_flight or self.capture_addon.late_writes
        return not (is_busy or mitm_internals.has_unsent_bytes(self._server))

    async def wind_down(self) -> None:
        """Close each connection after its next answer, and refuse new ones.

        A function tool that is running may yet need a new one, so call this until all is drained.
        """
        self._drain.is_draining = True
        if len(self._server.servers) and not self.capture_addon.running_tools:
            await self._server.servers.update([])

    @asynccontextmanager
    async def serving(self, port: int) -> AsyncIterator[int]:
        """Yields the port. All that was seen is with the writer when the block ends."""
        options, errors = self.options, self.writer.own_tally.internal_errors
        listen(port, options.host).close()  # mitmproxy only logs a failure to bind
        _divert_logs(errors)
        mitm_internals.mend_layers()
        oversize.bound_buffers()
        with (
            tempfile.TemporaryDirectory(prefix="tooltape-") as scratch,
            errors.watching_loop(),
            self.writer.on_loop(),
        ):
            extra = [options.upstream_ca] if options.upstream_ca else []
            trusted = certificates.write_trust_bundle(Path(scratch, "trusted.pem"), *extra)
            master = Master(Options(confdir=str(certificates.authority_folder())))
            addons: Any = HookTable(master)
            master.addons = addons
            # Each hook runs through the addons in this order.
            own = [self.auth, RunIdAddon(), self.status, self.routing, self.capture_addon]
            own += filter(None, [options.reverse and LinkAddon(), options.upstream, self._drain])
            addons.add(Core(), self._server, *own, NextLayer(), TlsConfig())
            mode = f"upstream:{options.upstream.origin}" if options.upstream else "regular"
            master.options.update(
                mode=[f"{mode}@{options.host}:{port}"],
                connection_strategy="lazy",
                rawtcp=not options.block_writes,  # what is not HTTP could be a write
                ssl_verify_upstream_trusted_ca=str(trusted),
                client_certs=str(link_by_host(options.client_certificates, Path(scratch, "own"))),
            )
            try:
                if not await self._server.setup_servers():
                    raise TooltapeError(f"cannot listen on port {port}; choose another")
                await master.running()
                port = self._server.listen_addrs()[0][1]
                address = urls.origin_of("http", options.host, port)
                self.routing.own_origins = own_origins(port) | {address}
                yield port
            finally:
                await self._server.servers.update([])
                await master.done()
                self.capture_addon.close()


def _divert_logs(errors: InternalErrors) -> None:
    """mitmproxy's lines quote traffic that has not been sanitized. Only its crashes are kept."""

    def note_crash(line: logging.LogRecord) -> bool:
        if line.exc_info and (error := line.exc_info[1]) and not isinstance(error, OSError):
            errors.note(error)
        return False

    handler = logging.Handler()
    handler.addFilter(note_crash)
    for logger in map(logging.getLogger, ("mitmproxy", "hpack", "quic")):
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.ERROR)
