"""The misses of many runs, grouped by what would cure them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tooltape.trace.step import Cure, Step

_MOST_FIELDS = 4


class CureCount(Struct, omit_defaults=True):
    """The misses that one cure would answer."""

    cure: Cure
    misses: int
    tools: list[str]
    frees: int = 0
    """Among several runs, how many have no other miss."""


def with_caution(cure: Cure, fields: Sequence[str]) -> Cure:
    """For calls that differ from the recording in these fields."""
    if not (differing := tuple(dict.fromkeys(fields))):
        return cure
    listed = ", ".join(differing[:_MOST_FIELDS]) + ", ..." * (len(differing) > _MOST_FIELDS)
    caution = (
        f"the agent sent another value than the recording ({listed}), which may be its mistake"
    )
    return replace(cure, caution=caution, differing=differing[: _MOST_FIELDS + 1])


def cures_of(steps: Iterable[Step]) -> list[CureCount]:
    cured = ((step.miss.cure, step.tool) for step in steps if step.miss and step.miss.cure)
    return _merged(CureCount(cure, 1, [tool]) for cure, tool in cured if cure)


def by_usefulness(runs: Iterable[tuple[list[CureCount], int]]) -> list[CureCount]:
    """Of each run, its cures and the number of all its misses, of which some may have none."""
    return _merged(
        replace(count, frees=int(count.misses == misses))
        for counts, misses in runs
        for count in counts
    )


def _merged(counts: Iterable[CureCount]) -> list[CureCount]:
    groups: dict[Cure, CureCount] = {}
    for count in counts:
        key = replace(count.cure, caution=None, differing=())
        old = groups.get(key) or CureCount(key, 0, [])
        cure = old.cure if old.cure.caution else count.cure
        groups[key] = CureCount(
            with_caution(cure, [*old.cure.differing, *count.cure.differing]),
            old.misses + count.misses,
            sorted({*old.tools, *count.tools}),
            old.frees + count.frees,
        )
    return sorted(groups.values(), key=lambda c: (-c.frees, -c.misses, c.cure.line or ""))
