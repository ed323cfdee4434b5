"""What a recording counts. The proxy needs this without the sanitizer."""

from collections import Counter
from dataclasses import dataclass, field

from tooltape.diagnostics import InternalErrors

UNKEYED = ""
"""The run id of traffic that names no run."""

Figures = dict[str, dict[str, int]]


def gap_for(reason: str) -> str:
    """What a cassette says of itself, once an exchange was dropped for that reason."""
    return f"a call is missing ({reason})"


@dataclass
class RecordCounts:
    """What a recording stored, and what it did not."""

    endings: Counter[str] = field(default_factory=Counter)
    """The stored exchanges, by how they ended."""
    dropped: Counter[str] = field(default_factory=Counter)
    """What is not in the cassette, by reason."""
    blocked: Counter[str] = field(default_factory=Counter)
    """Writes that were held back, by tool."""
    replaced: Counter[str] = field(default_factory=Counter)
    """Distinct values that the sanitizer replaced, by kind."""
    unread: Counter[str] = field(default_factory=Counter)
    """What the sanitizer could not inspect, by reason."""
    internal_errors: InternalErrors = field(default_factory=InternalErrors)

    @property
    def uninspected(self) -> int:
        return self.unread.total()

    def figures(self) -> Figures:
        """A copy, which is safe to take while another thread counts."""
        return {name: dict(counter) for name, counter in vars(self).items()}

    @classmethod
    def sum_of(cls, *parts: Figures) -> "RecordCounts":
        total = cls()
        for part in parts:
            for name, counts in part.items():
                getattr(total, name).update(counts)
        return total
