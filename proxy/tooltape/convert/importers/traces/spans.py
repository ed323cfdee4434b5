"""What the readers of all formats give."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from tooltape.convert.importers.traces.values import ABSENT

SpanKind = Literal["tool", "model", "other"]


class UnreadableTimeError(Exception):
    """A time in a local spelling, whose day and month could be either way round."""


@dataclass(frozen=True)
class Raised:
    """The error that a span ended with."""

    exception: str = ""
    message: str = ""


@dataclass(eq=False, kw_only=True)
class Span:
    """One timed piece of a trace: a span, an observation or a run."""

    trace: str
    id: str
    parent: str = ""
    name: str = ""
    start: float | None = None
    end: float | None = None
    kind: SpanKind = "other"
    """As the format itself says. The attributes may say more."""
    input: Any = ABSENT
    output: Any = ABSENT
    error: Raised | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    producer: str = ""
    """The instrumentation that made it."""
    has_dropped: bool = False
    """Whether its producer dropped attributes or events."""

    def absorb(self, later: "Span") -> None:
        """Add another record of this span: a repeat, an update, or a log record of it."""
        for name in ("parent", "name", "start", "end", "error", "producer", "has_dropped"):
            setattr(self, name, getattr(self, name) or getattr(later, name))
        self.kind = later.kind if self.kind == "other" else self.kind
        self.input = self.input if later.input is ABSENT else later.input
        self.output = self.output if later.output is ABSENT else later.output
        self.attributes = self.attributes | later.attributes
        if later.events != self.events:
            self.events = self.events + later.events


def seconds(value: Any) -> float | None:
    """Since 1970, from ISO 8601, or from a count of seconds, milli-, micro- or nanoseconds."""
    if isinstance(value, list) and len(value) == 2:  # JavaScript's [seconds, nanoseconds]
        return seconds(value[0] + value[1] / 1e9)
    if not value:
        return None
    try:
        count = float(value)
    except ValueError:
        try:
            time = datetime.fromisoformat(value.removesuffix(" UTC"))
        except ValueError:
            raise UnreadableTimeError from None
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return next((count / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < count / unit < 1e11), None)
