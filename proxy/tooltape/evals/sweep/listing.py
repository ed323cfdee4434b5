"""All runs of a sweep in one shape, the worst first."""

from collections.abc import Mapping
from typing import NamedTuple

from tooltape.evals.sweep.result import Cell, DeepFinding, DeepRun, Sweep
from tooltape.evals.sweep.schedule import Aim, name_of

_WORST_FIRST = ("harm", "crash", "inconclusive", "as_clean", "gives_up", "not_fired", "recovers")


class ListedRun(NamedTuple):
    name: str
    aims: list[Aim]
    run: Cell | DeepRun

    @property
    def label(self) -> str:
        return ", then ".join(f"{aim.fault} on {aim.tool} #{aim.call}" for aim in self.aims)

    @property
    def finding(self) -> DeepFinding | None:
        return self.run if isinstance(self.run, DeepFinding) else None

    @property
    def text(self) -> str:
        """What a search looks in."""
        return f"{self.label} {self.run.reason} {self.run.failure_type or ''}".lower()

    def fits(self, words: Mapping[str, str]) -> bool:
        """scripts/sweep.js does the same in report.html."""
        return (
            words.get("verdict") in (None, self.run.verdict)
            and words.get("fault") in (None, *(aim.fault for aim in self.aims))
            and words.get("tool") in (None, *(aim.tool for aim in self.aims))
            and all(word in self.text for word in words.get("q", "").lower().split())
        )


def listed_runs(sweep: Sweep) -> list[ListedRun]:
    """All but the clean one. A finding takes the place of the run that showed it."""
    found: list[tuple[list[Aim], Cell | DeepRun]] = [
        ([Aim(cell.fault, row.tool, row.call)], cell) for row in sweep.rows for cell in row.cells
    ]
    deep = [*sweep.deep.findings, *sweep.deep.runs] if sweep.deep else []
    found += (([Aim(f.fault, f.tool, f.call) for f in run.faults], run) for run in deep)
    by_folder: dict[str, ListedRun] = {}
    for aims, run in found:
        by_folder.setdefault(run.folder, ListedRun(name_of(aims), aims, run))
    return sorted(by_folder.values(), key=lambda each: _WORST_FIRST.index(each.run.verdict))
