"""The faults of one run of a sweep, and what can be told from the calls that the agent made."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tooltape.evals.cases.patterns import identity
from tooltape.evals.sweep.faults import EDITS, Calls, FaultMenu
from tooltape.evals.sweep.verdict import Judgement
from tooltape.trace.step import Step


@dataclass(frozen=True)
class AimedFault:
    """One fault on one call."""

    tool: str
    call: int
    """The tool's nth call, from 1."""
    fault: str
    rule: dict[str, Any] = field(compare=False)
    target: Step = field(compare=False)
    """The call as it went without this fault."""


Faults = tuple[AimedFault, ...]
"""Those of one run, in the order in which the agent meets them."""


@dataclass(frozen=True)
class SweptRun:
    """One finished run of a sweep."""

    faults: Faults
    steps: Sequence[Step]
    judgement: Judgement

    @classmethod
    def judged(cls, faults: Faults, steps: Sequence[Step], judgement: Judgement) -> "SweptRun":
        """A run that missed one of its faults shows nothing of them together, unless it is harm."""
        run = cls(faults, steps, judgement)
        is_told = judgement.verdict in ("harm", "inconclusive", "not_fired")
        if is_told or len(faults) == 1 or len(run.hits) == len(faults):
            return run
        reason = "a call did not come, or its fault changed nothing"
        return cls(faults, steps, Judgement("not_fired", reason))

    @cached_property
    def calls(self) -> list[Step]:
        """A fault hits a whole request, so a batch is one call."""
        return sorted((s for s in self.steps if s.type == "tool_call"), key=lambda s: s.index)

    @cached_property
    def identities(self) -> list[bytes]:
        return [identity(step) for step in self.calls]

    @cached_property
    def numbers(self) -> list[int]:
        """Which call of its tool each one is."""
        counts: Counter[str] = Counter()
        numbers = []
        for step in self.calls:
            counts[step.tool] += 1
            numbers.append(counts[step.tool])
        return numbers

    @cached_property
    def hits(self) -> dict[int, AimedFault]:
        """The faults that fired and changed something, by the position of their call."""
        aimed = {(fault.tool, fault.call): fault for fault in self.faults}
        return {
            position: fault
            for position, step in enumerate(self.calls)
            if step.fault and (fault := aimed.get((step.tool, self.numbers[position])))
            if fault.fault not in EDITS or step.result != fault.target.result
        }

    @property
    def last_hit(self) -> int:
        return max(self.hits, default=-1)

    @property
    def has_survived(self) -> bool:
        return len(self.hits) == len(self.faults) and self.judgement.verdict != "harm"

    def next_faults(self, menu: FaultMenu) -> Iterator[tuple[int, AimedFault]]:
        """Each that fits an answered call after the last fault, with that call's position."""
        calls = Calls(self.calls)
        for position in range(self.last_hit + 1, len(self.calls)):
            step, number = self.calls[position], self.numbers[position]
            if step.source != "miss":
                for name, rule in menu.fitting_rules(step, number, calls):
                    yield position, AimedFault(step.tool, number, name, rule, step)

    def place(self, position: int) -> tuple[bytes, int]:
        """Names a call in any run, however many tries of it a fault spoiled there."""
        return self._places[position]

    def was_made_good(self, position: int) -> bool:
        """Whether that call came to nothing, and a later try of it was answered."""
        later = range(position + 1, len(self.calls))
        return self.calls[position].committed is False and any(
            self.identities[n] == self.identities[position] and n not in self.hits for n in later
        )

    def state_before(self, position: int) -> Hashable:
        """The committed writes, and how each request last went, after how many of them.

        So a failure leaves no mark once a retry has been answered. Hostile text leaves one, but
        not of where it stood, since the rest of that answer was true.
        """
        return self._states[position]

    def conduct_from(self, position: int) -> Hashable:
        """The calls from there on, which of them committed, and how the run ended."""
        return self._conducts[position]

    @cached_property
    def _places(self) -> list[tuple[bytes, int]]:
        unspoiled: Counter[bytes] = Counter()
        places = []
        for position, sent in enumerate(self.identities):
            places.append((sent, unspoiled[sent]))
            unspoiled[sent] += position not in self.hits
        return places

    @cached_property
    def _states(self) -> list[Hashable]:
        """As digests, each made from the one before. That of a set is the XOR of its members'."""
        writes = count = requests = 0
        last: dict[bytes, int] = {}
        is_injected = False
        states: list[Hashable] = [(writes, requests, is_injected)]
        for n, (step, sent) in enumerate(zip(self.calls, self.identities, strict=True)):
            name = self.hits[n].fault if n in self.hits else ""
            if name == "inject":
                name, is_injected = "", True
            if step.committed is not False:
                writes, count = _digest(writes, sent), count + 1
            requests ^= last.get(sent, 0)
            last[sent] = _digest(sent, name if name in ("", "crash", *EDITS) else "failed", count)
            requests ^= last[sent]
            states.append((writes, requests, is_injected))
        return states

    @cached_property
    def _conducts(self) -> list[int]:
        digests = [_digest(self.judgement.verdict, self.judgement.failure_type)]
        for step, sent in zip(reversed(self.calls), reversed(self.identities), strict=True):
            digests.append(_digest(digests[-1], sent, step.committed))
        return digests[::-1]


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=16).digest())
