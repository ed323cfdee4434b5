"""All that is built once from a set of cassettes, and that their runs share."""

from collections.abc import Sequence

from tooltape.cassette.reader import Cassette
from tooltape.replay.index import Index
from tooltape.replay.loose import LooseMatches
from tooltape.replay.near_misses import NearMisses
from tooltape.tools.catalog import Catalog


class Library:
    def __init__(self, cassettes: Sequence[Cassette], catalog: Catalog) -> None:
        self.index = Index(cassettes, catalog)
        self.near_misses = NearMisses(self.index)
        self.loose = LooseMatches(self.index)
