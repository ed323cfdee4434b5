import os
import ssl
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from tooltape.client.finding import CURRENT, Run, opened_here
from tooltape.launch.environment import Mode, proxied
from tooltape.trace.reader import Trace
from tooltape.trace.step import LedgerEntry, Step
from tooltape.transports import certificates


class Proxy:
    """What a replay and a recording both offer the code that started them."""

    url: str
    """The proxy's URL, once it has started."""
    open_urls: ClassVar[set[str]] = set()
    """Those of all the proxies that this process has open."""

    _mode: ClassVar[Mode]
    _run: Run | None = None

    def _open_at(self, url: str, root: Path, until: ExitStack) -> None:
        self.url = url
        self._run = until.enter_context(opened_here(url, self._mode, root))
        self.open_urls.add(url)
        until.callback(self.open_urls.discard, url)

    def _join(self) -> None:
        """The function tools of this thread or task now belong to this run, among any others."""
        self._outer = CURRENT.get()
        CURRENT.set(self._run)

    def _leave(self) -> None:
        if self._run and CURRENT.get() == self._run:
            CURRENT.set(self._outer if self._outer and self._outer.url in self.open_urls else None)

    @property
    def ca_file(self) -> Path:
        """The certificate that clients must trust for HTTPS."""
        return certificates.authority_certificate()

    def ssl_context(self) -> ssl.SSLContext:
        """For a client that is given the proxy directly, as in `httpx.Client(verify=...)`."""
        return ssl.create_default_context(cafile=self.ca_file)

    @property
    def env(self) -> dict[str, str]:
        """A whole environment that sends a subprocess's clients through the proxy."""
        return proxied(os.environ, self.url, self.ca_file, self._mode)

    @property
    def trace(self) -> Trace:
        """So far, or of the whole run once it is over."""
        raise NotImplementedError

    @property
    def steps(self) -> list[Step]:
        return self.trace.steps

    @property
    def ledger(self) -> list[LedgerEntry]:
        """Every attempted write."""
        return self.trace.ledger

    @property
    def misses(self) -> list[Step]:
        return [step for step in self.steps if step.source == "miss"]
