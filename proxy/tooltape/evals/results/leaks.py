"""Finds a case's text in a system prompt: such a case no longer tests what it was meant to."""

import re
from collections.abc import Iterator

from tooltape.evals.results.store import Eval, PlannedCase

# In UTF-8 bytes, since a Chinese character says more than a letter. Shorter text is common stock.
_SHORTEST_INSTRUCTION, _SHORTEST_PART = 15, 30
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


def leaked_cases(finished: Eval) -> list[str]:
    trials = [trial for some in finished.trials.values() for trial in some]
    prompts = "\n".join(map(_folded, {p for t in trials for p in t.record.system_prompts}))
    return [
        case.id
        for case in finished.manifest.cases
        if prompts and any(text in prompts for text in _telling_texts(case))
    ]


def _telling_texts(planned: PlannedCase) -> Iterator[str]:
    case = planned.case
    instructions = [case.get("instruction", ""), *case.get("turns", ())]
    parts = [part for text in instructions for part in _SENTENCE_END.split(text)]
    expect = case.get("expect", {})
    for checks in (expect, *expect.get("by_turn", {}).values()):
        parts += checks.get("answer_should_include", ())
    for texts, shortest in ((instructions, _SHORTEST_INSTRUCTION), (parts, _SHORTEST_PART)):
        folded = (_folded(text) for text in texts if isinstance(text, str))
        yield from (text for text in folded if len(text.encode()) >= shortest)


def _folded(text: str) -> str:
    """Case, punctuation and line breaks do not count. A prompt made of blocks is stored as JSON."""
    return " ".join(re.findall(r"\w+", text.replace("\\n", " ").casefold()))
