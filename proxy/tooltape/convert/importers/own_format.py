"""tooltape's own cassettes, to sanitize them again under today's settings."""

import re

from tooltape.cassette.reader import Cassette
from tooltape.convert.importers.entries import Imported
from tooltape.convert.importers.source import Source

# A trace is claimed too, so that the reader can say what it is.
_FIRST_LINE = re.compile(rb'(\xef\xbb\xbf)?\s*\{ ?"type": ?"(cassette|run)"')


def read(source: Source) -> Imported | None:
    if not _FIRST_LINE.match(source.data):
        return None
    cassette = Cassette(source.path)
    return Imported(
        [exchange for _, exchange, _ in cassette.entries()],
        header=cassette.header_for_a_copy(),
    )
