"""What every recording transport does with a call, before and after it travels."""

from typing import Protocol

from tooltape.session.record import UNKEYED, RecordCounts
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange, Request, Response

_MOST_CATALOGS = 1024


class RunStore(Protocol):
    """Where exchanges go: one RecordSession, or with `has_runs` one for each run id."""

    has_runs: bool
    tally: RecordCounts

    def add(self, exchange: Exchange, catalog: Catalog, run_id: str) -> None: ...

    def sanitized(self, request: Request) -> Request: ...


class RecordDispatcher:
    """Reads each call by what its own run has learned, and takes it to that run's session.

    A run starts from what traffic with no run id has shown, such as a service's tool list.
    """

    def __init__(self, store: RunStore, catalog: Catalog, *, block_writes: bool) -> None:
        self.tally, self.block_writes = store.tally, block_writes
        self._store, self._common, self._newest = store, catalog, catalog
        self.local_tools = catalog.settings.local_tools
        self._learned: dict[str, Catalog] = {}

    def read(self, request: Request, run_id: str) -> ToolCall:
        catalog, plain = self._catalog_of(run_id), unwrap(request)
        call = catalog.read(plain)
        # Any run may learn that a tool now writes, and then no run's older list lets it through.
        is_in_doubt = self.block_writes and call.effect == "read" and catalog is not self._newest
        return self._newest.read(plain) if is_in_doubt else call

    def holds_back(self, call: ToolCall) -> bool:
        return self.block_writes and call.effect == "write"

    def learn(self, call: ToolCall, response: Response, run_id: str) -> None:
        known = self._catalog_of(run_id)
        catalog, self._newest = (c.after(call, unwrap(response)) for c in (known, self._newest))
        if run_id == UNKEYED or not self._store.has_runs:
            self._common = catalog
        elif catalog is not known:
            self._learned[run_id] = catalog
            if len(self._learned) > _MOST_CATALOGS:  # the oldest run is most likely over
                del self._learned[next(iter(self._learned))]

    def add(self, exchange: Exchange, run_id: str) -> None:
        """This and `count_blocked` sanitize, so one thread at a time may call them."""
        self._store.add(exchange, self._catalog_of(run_id), run_id)

    def count_blocked(self, request: Request) -> None:
        name = "unnamed"
        with self.tally.internal_errors.caught():  # a name that cannot be sanitized is not told
            name = self._common.read(self._store.sanitized(request)).name
        self.tally.blocked[name] += 1

    def _catalog_of(self, run_id: str) -> Catalog:
        return self._learned.get(run_id, self._common)
