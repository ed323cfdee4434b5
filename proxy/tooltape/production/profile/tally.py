"""Counts how each tool's calls ended. It reads a line at a time, and keeps only counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tooltape import jsonlines
from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.run_names import SUFFIX, is_run_cassette
from tooltape.errors import TooltapeError, bad_file
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production.profile.failures import FailureKind, SeenFailure, failure_of
from tooltape.production.sampling import is_error
from tooltape.session.retry_after import seconds_asked
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.limits import BodyTooLargeError
from tooltape.wire.message import Exchange

_MOST_KINDS = 200
_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError, BodyTooLargeError)


@dataclass
class FailureCount:
    """The failures of one kind, with the first as their example."""

    answer: dict[str, Any]
    is_fault: bool
    calls: int = 0
    reworded: int = 0
    """Those among them that had another body."""
    waits_s: Counter[int] = field(default_factory=Counter)
    """What `Retry-After` asked for."""
    seconds: Counter[float] = field(default_factory=Counter)


@dataclass
class ToolTally:
    """How the calls of one tool ended."""

    writes: bool = False
    answered: Counter[float] = field(default_factory=Counter)
    """By their seconds, to three digits."""
    unsampled: float = 0.0
    """An estimate of the answered calls in the runs that the recorder did not keep."""
    failures: dict[FailureKind, FailureCount] = field(default_factory=dict)

    @property
    def calls(self) -> int:
        return self.answered.total() + sum(count.calls for count in self.failures.values())

    def add_failure(self, seen: SeenFailure, exchange: Exchange) -> FailureCount:
        kind = seen.kind
        if kind not in self.failures and len(self.failures) >= _MOST_KINDS:
            kind = kind._replace(wording=str(seen.is_fault))
        count = self.failures.setdefault(kind, FailureCount(seen.answer, seen.is_fault))
        count.calls += 1
        count.seconds[_seconds(exchange)] += 1
        response = exchange.response
        if response and (wait := seconds_asked(response, exchange.started_at)) is not None:
            count.waits_s[math.ceil(wait)] += 1
        return count


class FailureTally:
    """How the calls of any number of cassettes ended, by tool."""

    def __init__(self, catalog: Catalog, sample: float) -> None:
        """`sample` is the share of runs without an error that the recorder kept."""
        self.tools: defaultdict[str, ToolTally] = defaultdict(ToolTally)
        self.sample = sample
        self.cassettes = self.unfinished = self.bad_files = self.bad_lines = 0
        self._catalog = catalog

    def read(self, sources: Sequence[Path]) -> None:
        for path in _files_in(sources):
            try:
                self._read_cassette(Cassette(path))
            except (TooltapeError, OSError):
                if path in sources and len(sources) == 1:
                    raise
                self.bad_files += 1

    def _read_cassette(self, cassette: Cassette) -> None:
        answered: Counter[str] = Counter()
        doubtful: dict[bytes, FailureCount] = {}
        is_sampled = self.sample < 1 and is_run_cassette(cassette.path)
        for call, exchange, seen in self._calls_in(cassette):
            is_sampled = is_sampled and not is_error(exchange, self._catalog)
            if call.type in ("tool_call", "model_call"):
                tool = self.tools[call.name]
                tool.writes |= call.is_ledger_write
                if seen:
                    count = tool.add_failure(seen, exchange)
                    doubtful |= {call.key: count} if seen.may_pass else {}
                    continue
                tool.answered[_seconds(exchange)] += 1
                answered[call.name] += 1
                if earlier := doubtful.pop(call.key, None):
                    earlier.is_fault = True
            if call.is_ledger_write or call.type == "auth":  # it may be why a retry works
                doubtful.clear()
        for name, calls in answered.items() if is_sampled else ():
            self.tools[name].unsampled += calls * (1 / self.sample - 1)
        self.cassettes += 1
        self.unfinished += cassette.is_partial

    def _calls_in(
        self, cassette: Cassette
    ) -> Iterator[tuple[ToolCall, Exchange, SeenFailure | None]]:
        lines = jsonlines.numbered_lines(cassette.path)
        next(lines, None)
        for _, line in lines:
            try:
                exchange = Cassette.decode(line)[0]
                call = self._catalog.read(unwrap(exchange.request))
                if exchange.response:
                    exchange = replace(exchange, response=(response := unwrap(exchange.response)))
                    self._catalog = self._catalog.after(call, response)
                seen = failure_of(call, exchange)
            except _UNREADABLE:
                self.bad_lines += 1
                continue
            if not exchange.widened and call.protocol != "turn":
                yield call, exchange, seen


def _seconds(exchange: Exchange) -> float:
    """Until the answer began, where that is known."""
    milliseconds = exchange.event_ms[0] if exchange.event_ms else exchange.duration_ms
    return float(f"{max(0.0, milliseconds) / 1000:.3g}")


def _files_in(sources: Sequence[Path]) -> Iterator[Path]:
    """Each once. A partial file takes the place of the finished one, which it began as."""
    taken: set[Path] = set()
    for source in sources:
        if not (source.exists() or partial_path(source).exists()):
            raise bad_file(source, "no such folder or cassette; check the path")
        found = sorted(source.rglob(f"*{SUFFIX}*")) if source.is_dir() else [source]
        for path in found:
            is_listed = path.name.endswith((SUFFIX, SUFFIX + PARTIAL_SUFFIX)) and path.is_file()
            is_outdated = partial_path(path).is_file()
            if (path is source or (is_listed and not is_outdated)) and path.resolve() not in taken:
                taken.add(path.resolve())
                yield path
