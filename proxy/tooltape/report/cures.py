"""Cures in words, for every report."""

from collections.abc import Callable, Iterator, Sequence

from tooltape.text import counted
from tooltape.trace.cures import CureCount
from tooltape.trace.step import Cure

MOST_SHOWN = 8
_MOST_TOOLS = 3


def describe_cure(cure: Cure) -> Iterator[str]:
    if cure.caution:
        yield cure.caution
    yield f"cure: {_advice(cure)}"
    if cure.line:
        yield f"  {cure.line}"


def describe_cures(counts: Sequence[CureCount], run: str = "trial") -> Iterator[str]:
    for count in counts[:MOST_SHOWN]:
        yield cure_sentence(count, run)
        if count.cure.line:
            yield f"  {count.cure.line}"
    if more := more_cures(counts):
        yield more


def cure_sentence(count: CureCount, run: str = "trial", quote: Callable[[str], str] = str) -> str:
    """Its line is to follow."""
    tools = ", ".join(map(quote, count.tools[:_MOST_TOOLS]))
    if more := len(count.tools[_MOST_TOOLS:]):
        tools += f" and {counted(more, 'more tool')}"
    frees = f", the only ones in {counted(count.frees, run)}" if count.frees else ""
    frees = frees.replace("ones", "one") if count.misses == 1 else frees
    caution = f"{quote(count.cure.caution)}; if not, " if count.cure.caution else ""
    misses = counted(count.misses, "miss", "misses")
    return f"{misses} of {tools}{frees}: {caution}{_advice(count.cure)}"


def more_cures(counts: Sequence[CureCount]) -> str:
    more = len(counts[MOST_SHOWN:])
    return f"and {counted(more, 'more cure')}, in the JSON report" if more else ""


def _advice(cure: Cure) -> str:
    return cure.text + ":" * bool(cure.line)
