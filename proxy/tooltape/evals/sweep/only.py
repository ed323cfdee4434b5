"""Runs one schedule of a sweep again.

A fault is aimed at a call as it went without that fault, so a schedule of two runs after the run
with its first fault alone. That is how the sweep came to it, and so it is judged alike.
"""

from collections.abc import Iterator, Sequence

from tooltape.errors import TooltapeError
from tooltape.evals.sweep.planner import DeepPlanner
from tooltape.evals.sweep.runs import Faults
from tooltape.evals.sweep.schedule import Aim, name_of


def batches_towards(aims: Sequence[Aim], planner: DeepPlanner) -> Iterator[list[Faults]]:
    """Each must have been added to the planner before the next is asked for."""
    faults: Faults = ()
    for aim in aims:
        later = planner.runs[faults].next_faults(planner.menu)
        fitting = {Aim(f.fault, f.tool, f.call): f for _, f in later}
        if aim not in fitting:
            on_call = [other.fault for other in fitting if other[1:] == aim[1:]]
            calls = dict.fromkeys(f"{other.tool}#{other.call}" for other in fitting)
            problem = (
                f"that call takes only {', '.join(on_call)}"
                if on_call
                else f"that call did not come; there to fault: {', '.join(calls) or 'none'}"
            )
            raise TooltapeError(f"--only {name_of([aim])}: {problem}")
        faults = (*faults, fitting[aim])
        if faults[1:]:
            planner.planned.append(faults)
        yield [faults]
    planner.conclude()
