"""Chooses the runs of a deep sweep. It starts none: its caller does, and tells it how they went.

Say that `refund` commits, its answer is lost, and the agent looks at the order and stops. That run
survived, so each fault that fits the look is a schedule of two faults. Most schedules are skipped:

    same state   a 503 on `customer`, retried, and then a fault on `refund` has been run. After a
                 retried 429 on `order` the agent knows as much and goes on alike, so that will do
    alike        wherever both were tried on `order`, the agent did the same after a 503 as after
                 a reset, so one stands for both

Both go by what the agent was seen to do, and it may remember more than it shows. So each way
for a write to commit and yet fail is paired with each fault on the calls that react to it.
"""

from collections import Counter, defaultdict
from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tooltape.evals.sweep.faults import EDITS, FaultMenu
from tooltape.evals.sweep.result import Coverage
from tooltape.evals.sweep.runs import AimedFault, Faults, SweptRun

_AFTER_FAILED_WRITE, _WRITE_OR_CHECK, _OTHER = _RANKS = range(3)


class _Candidate(NamedTuple):
    parent: SweptRun
    fault: AimedFault
    rank: int
    situation: Hashable
    """Equal where the same fault is expected to have the same result."""
    is_in_doubt: bool
    """Whether the agent is reacting to a write that failed and yet committed."""


@dataclass
class Cause:
    """Harmful schedules of one kind of harm and the same tools, and the first that was found."""

    run: SweptRun
    is_minimal: bool
    schedules: set[Faults] = field(default_factory=set)


class DeepPlanner:
    """The search beyond single faults. `add` the clean run and those, then run its `batches`."""

    def __init__(self, menu: FaultMenu, depth: int, budget: int, *, skips: bool = True) -> None:
        self.menu, self.depth, self.budget, self._skips = menu, depth, budget, skips
        self.runs: dict[Faults, SweptRun] = {}
        self.planned: list[Faults] = []
        self.causes: dict[Hashable, Cause] = {}
        self._for_shrinking: set[Faults] = set()
        self._is_over = False
        self._counts: dict[int, Counter[str]] = {}
        self._tried: dict[Hashable, set[str]] = defaultdict(set)
        self._reactions: dict[str, dict[Hashable, dict[str, Hashable]]] = defaultdict(dict)
        """By tool, then by the place in a run, then by fault."""

    def add(self, run: SweptRun) -> None:
        self.runs[run.faults] = run
        if run.faults and len(run.hits) == len(run.faults):
            *earlier, last = run.faults
            seen = self._reactions[last.tool].setdefault((*earlier, last.call), {})
            seen[last.fault] = run.conduct_from(run.last_hit)

    def batches(self) -> Iterator[list[Faults]]:
        """Each may run side by side, and must have been added before the next is asked for."""
        for depth in range(2, self.depth + 1):
            earlier = self.planned if depth > 2 else self._single_faults()
            parents = [self.runs[faults] for faults in earlier if len(faults) == depth - 1]
            candidates = [c for run in parents if run.has_survived for c in self._candidates(run)]
            if not candidates:
                return
            counts = self._counts[depth] = Counter(schedules=len(candidates))
            for rank in _RANKS:
                if batch := [*self._choose([c for c in candidates if c.rank == rank], counts)]:
                    yield batch
                for run in (self.runs[faults] for faults in batch):
                    if run.judgement.verdict == "harm":
                        self._note(*(yield from self._shrink(run)))

    def conclude(self) -> None:
        """Keeps harm that came late or in a batch cut short, shrunk as far as past runs allow."""
        self._is_over = True
        for run in (self.runs[faults] for faults in self.planned if faults in self.runs):
            if run.judgement.verdict == "harm":
                try:
                    next(self._shrink(run))
                except StopIteration as end:
                    self._note(*end.value)

    def coverage(self) -> list[Coverage]:
        ran = Counter(len(faults) for faults in self.runs.keys() - self._for_shrinking)
        found = []
        for depth, counts in self._counts.items():
            known = {
                "ran": ran[depth],
                "same_state": counts["same_state"],
                "alike": counts["alike"],
            }
            left = counts["schedules"] - sum(known.values())
            found.append(Coverage(depth=depth, schedules=counts["schedules"], left=left, **known))
        return found

    def _single_faults(self) -> list[Faults]:
        """In the matrix's order, whichever run ended first."""
        singles = ((fault,) for _, fault in self.runs[()].next_faults(self.menu))
        return [faults for faults in singles if faults in self.runs]

    def _candidates(self, run: SweptRun) -> Iterator[_Candidate]:
        before, last = self.runs[run.faults[:-1]], run.faults[-1]
        usual = {before.place(n) for n in range(len(before.calls))}
        hit = run.calls[run.last_hit]
        is_failed_write = hit.effect == "write" and last.fault not in EDITS
        situations: dict[int, Hashable] = {}
        for position, fault in run.next_faults(self.menu):
            is_new = run.place(position) not in usual
            is_retry = run.identities[position] == run.identities[run.last_hit]
            if is_failed_write and (is_new or is_retry or position == run.last_hit + 1):
                rank = _AFTER_FAILED_WRITE
            elif any(step.effect == "write" for step in run.calls[position - 1 : position + 2]):
                rank = _WRITE_OR_CHECK
            else:
                rank = _OTHER
            is_in_doubt = rank == _AFTER_FAILED_WRITE and hit.committed is not False
            if position not in situations:
                situations[position] = (
                    len(run.faults),
                    last.fault if rank == _AFTER_FAILED_WRITE else None,
                    run.state_before(position),
                    run.conduct_from(position),
                )
            yield _Candidate(run, fault, rank, situations[position], is_in_doubt)

    def _choose(self, candidates: list[_Candidate], counts: Counter[str]) -> Iterator[Faults]:
        """One fault in each situation before a second in any, so a small budget spreads out."""
        turns: Counter[Hashable] = Counter()
        are_alike = cache(self._are_alike)  # no run is added meanwhile

        def turn(candidate: _Candidate) -> tuple[int, bool]:
            place = candidate.parent.faults, candidate.fault.tool, candidate.fault.call
            turns[place] += 1
            return turns[place], not candidate.is_in_doubt

        for candidate in sorted(candidates, key=turn):
            fault = candidate.fault
            tried = self._tried[candidate.situation] if self._skips else set()
            if fault.fault in tried:
                counts["same_state"] += 1
            elif not candidate.is_in_doubt and any(
                are_alike(fault.tool, fault.fault, other) for other in tried
            ):
                counts["alike"] += 1
            elif self._spend(faults := (*candidate.parent.faults, fault)):
                tried.add(fault.fault)
                yield faults

    def _are_alike(self, tool: str, fault: str, other: str) -> bool:
        """Not after an edited answer or a restart: what the agent believes shows only later."""
        if {fault, other} & {*EDITS, "crash"}:
            return False
        places = self._reactions[tool].values()
        both = [seen for seen in places if fault in seen and other in seen]
        return bool(both) and all(seen[fault] == seen[other] for seen in both)

    def _spend(self, faults: Faults) -> bool:
        if has_room := len(self.planned) < self.budget and not self._is_over:
            self.planned.append(faults)
        return has_room

    def _shrink(self, run: SweptRun) -> Generator[list[Faults], None, tuple[SweptRun, bool]]:
        """A run with the same harm that can spare no fault, and whether the budget let it tell."""
        is_sure = True
        for spared in run.hits if len(run.faults) > 1 else ():
            smaller = self.runs[()]
            for position in (n for n in run.hits if n != spared):
                if not (faults := self._aim_again(run, position, smaller)):
                    break
                if faults not in self.runs:
                    if not self._spend(faults):
                        is_sure = False
                        break
                    self._for_shrinking.add(faults)
                    yield [faults]
                smaller = self.runs[faults]
                found = smaller.judgement
                if (found.verdict, found.failure_type) == ("harm", run.judgement.failure_type):
                    return (yield from self._shrink(smaller))
        return run, is_sure

    def _aim_again(self, run: SweptRun, position: int, onto: SweptRun) -> Faults | None:
        """The faults of `onto` and one of `run`, whose call may have another number there."""
        name, place = run.hits[position].fault, run.place(position)
        for other, fault in onto.next_faults(self.menu):
            if fault.fault == name and onto.place(other) == place:
                return (*onto.faults, fault)
        return None

    def _note(self, run: SweptRun, is_minimal: bool) -> None:
        if len(run.faults) > 1:  # else it is a cell of the matrix
            # Of a failure that a retry made good, it matters only that there was one.
            tools = (
                None if n < run.last_hit and run.was_made_good(n) else fault.tool
                for n, fault in run.hits.items()
            )
            key = run.judgement.failure_type, *tools
            self.causes.setdefault(key, Cause(run, is_minimal)).schedules.add(run.faults)
