"""Addresses within a page, and of other pages. The viewer and report.html share their words.

    the viewer     /at/runs/fixed?case=refund&trial=2&step=5&outcome=fail
    report.html    report.html#case=refund&trial=2&step=5&outcome=fail

An address names things as their files do, so it means the same after a reload or a rerun. The
element that it opens has the words of `PLACE` for its id, here `case=refund&trial=2&step=5`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote, urlencode

PLACE = ("case", "trial", "run", "step")
"""The words that say what is open, from the outside in. All others filter, search or page."""

Words = Mapping[str, str | int | None]


def _encoded(words: Words) -> str:
    """As `encodeURIComponent` does, so that the script finds the same ids."""
    given = {name: value for name, value in words.items() if value not in (None, "")}
    return urlencode(given, quote_via=quote, safe="!'()*", errors="surrogateescape")


def anchor(words: Words) -> str:
    return _encoded({name: words.get(name) for name in PLACE})


@dataclass(frozen=True)
class Links:
    """Makes the links of one page."""

    path: PurePosixPath | None = None
    """What the viewer shows, from its root. None in a file that stands alone."""

    @property
    def is_served(self) -> bool:
        return self.path is not None

    def to(self, words: Words | None = None, **more: str | int | None) -> str:
        """Another place in what this page shows."""
        words = {**(words or {}), **more}
        return f"#{_encoded(words)}" if self.path is None else self.at(self.path, words)

    def at(self, path: PurePosixPath | str, words: Words | None = None, **more: str | int) -> str:
        """The viewer's page of a file or folder, from its root."""
        steps = (quote(part, "", errors="surrogateescape") for part in PurePosixPath(path).parts)
        query = _encoded({**(words or {}), **more})
        return f"/at/{'/'.join(steps)}{'?' if query else ''}{query}"


IN_A_FILE = Links()
