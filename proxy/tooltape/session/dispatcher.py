"""What a recorder knows of each run's tools."""

from tooltape.session.record_counts import UNKEYED
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Request, Response

_MOST_CATALOGS = 1024


class RecordDispatcher:
    """Reads each call by what its own run has learned.

    A run starts from what traffic with no run id has shown, such as a service's tool list.
    Without `has_runs`, all traffic is one run.
    """

    def __init__(self, catalog: Catalog, *, has_runs: bool, block_writes: bool = False) -> None:
        self.block_writes, self._has_runs = block_writes, has_runs
        self._common = self._newest = catalog
        self.local_tools = catalog.settings.local_tools
        self._learned: dict[str, Catalog] = {}

    def read(self, request: Request, run_id: str) -> ToolCall:
        catalog, plain = self.catalog_of(run_id), unwrap(request)
        call = catalog.read(plain)
        # Any run may learn that a tool now writes, and then no run's older list lets it through.
        is_in_doubt = self.block_writes and call.effect == "read" and catalog is not self._newest
        return self._newest.read(plain) if is_in_doubt else call

    def holds_back(self, call: ToolCall) -> bool:
        return self.block_writes and call.effect == "write"

    def learn(self, call: ToolCall, response: Response, run_id: str) -> bool:
        """Whether the answer told its run something new."""
        known, plain = self.catalog_of(run_id), unwrap(response)
        catalog = known.after(call, plain)
        self._newest = catalog if known is self._newest else self._newest.after(call, plain)
        if run_id == UNKEYED or not self._has_runs:
            self._common = catalog
        elif catalog is not known:
            self._learned[run_id] = catalog
            if len(self._learned) > _MOST_CATALOGS:  # the oldest run is most likely over
                del self._learned[next(iter(self._learned))]
        return catalog is not known

    def catalog_of(self, run_id: str) -> Catalog:
        return self._learned.get(run_id, self._common)
