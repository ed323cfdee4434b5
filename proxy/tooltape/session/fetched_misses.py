"""The reads that `--record-misses` fetched, on their way into a cassette."""

import fcntl
import os
from pathlib import Path

from msgspec.structs import replace

from tooltape.cassette.reader import Cassette
from tooltape.cassette.writer import check_key
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import RecordCounts
from tooltape.tools.conventions import says_nothing
from tooltape.wire.message import Exchange


class FetchedMisses:
    """One run's fetched reads. Runs that share a cassette take turns to add theirs, as they end."""

    def __init__(self, cassette_set: CassetteSet) -> None:
        first = cassette_set.index.cassettes[0]
        check_key(first, cassette_set.key)
        self.path: Path = first.path
        self.tally = RecordCounts()
        self._cassette_set = cassette_set
        self._fetched: list[Exchange] = []

    def add(self, exchange: Exchange) -> None:
        if exchange.response and says_nothing(exchange.response.status):
            self.tally.dropped[f"a fetched read failed with HTTP {exchange.response.status}"] += 1
        else:
            self._fetched.append(replace(exchange, widened=True))

    def finish(self) -> None:
        if not self._fetched:
            return
        folder = os.open(self.path.parent, os.O_RDONLY)  # the file itself gets replaced
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            self._append()
        finally:
            os.close(folder)

    def _append(self) -> None:
        loaded, read = self._cassette_set, self._cassette_set.index.catalog.read
        earlier = (each.request for each in Cassette(self.path).exchanges() if each.order < 0)
        known = {(read(request).key, request.caller) for request in earlier}
        store = RecordSession(
            self.path, loaded.key, loaded.settings.sanitize, loaded.secrets, "append"
        )
        store.tally = self.tally
        try:
            for exchange in self._fetched:
                request = store.sanitized(exchange.request)
                if (asked := (read(request).key, request.caller)) not in known:
                    known.add(asked)
                    store.add_before_writes(exchange)
        finally:
            (store.finish if self.tally.endings else store.discard)()
