"""The texts of a step. A long one keeps its beginning, and what is marked with some context:

{"rows": [… [80,112 more characters] …"name": "Now find <mark>TT-91c2</mark>"}… [9 more characters]
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import UNSET

from tooltape.report.html.wording import pretty
from tooltape.trace.step import Step

Piece = tuple[Literal["text", "mark", "cut"], str]

_HEAD, _CONTEXT = 1200, 200
_MOST_EXCERPTS, _MOST_MARKS = 20, 2000
_ASIDES = ("Request headers", "Response headers", "Earlier messages")


@dataclass(frozen=True)
class Body:
    """One text of a step, as it is shown."""

    title: str
    pieces: Sequence[Piece]

    @property
    def is_marked(self) -> bool:
        return any(kind == "mark" for kind, _ in self.pieces)

    @property
    def is_cut(self) -> bool:
        return any(kind == "cut" for kind, _ in self.pieces)

    @property
    def is_open(self) -> bool:
        return self.title not in _ASIDES or self.is_marked


def texts_of(step: Step, *, with_prompt: bool = True) -> Iterator[tuple[str, str]]:
    """Each with its title."""
    if step.messages:
        yield f"Message {len(step.messages)}, the last of the prompt", pretty(step.messages[-1])
    elif step.arguments:
        yield "Arguments", pretty(step.arguments)
    if step.result is not None:
        yield "Result", pretty(step.result)
    if step.withheld is not UNSET:
        yield "The answer that the agent did not get", pretty(step.withheld)
    elif step.result is None and not step.error and step.source != "agent":
        yield "Result", "The answer was empty, or null." if step.status else "No answer came."
    others = {
        "Error": step.source != "miss" and step.error,
        "Planted canary": step.canary,
        "Request": step.url and f"{step.method} {step.url}",
        "Request headers": step.request_headers,
        "Response headers": step.response_headers,
        "Earlier messages": with_prompt and step.messages and step.messages[:-1],
    }
    yield from ((title, pretty(value)) for title, value in others.items() if value)


def pattern_of(texts: Sequence[str]) -> re.Pattern[str] | None:
    """Finds each in any case, as it is and as a JSON string spells it."""
    spellings = {
        each for text in texts if text for each in (text, pretty([text]).strip("[] \n")[1:-1])
    }
    longest_first = sorted(spellings, key=lambda text: (-len(text), text))
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE) if spellings else None


def pieces(text: str, marked: re.Pattern[str] | None, limit: int | None) -> list[Piece]:
    """A text within `limit` is whole."""
    is_long = limit is not None and len(text) > max(limit, _HEAD)
    found: list[Piece] = []
    done = 0

    def plain(end: int, before_mark: int) -> None:
        kept = max(done + _CONTEXT, _HEAD)
        if is_long and kept < end - before_mark:
            cut = f"… [{end - before_mark - kept:,} more characters]"
            found.extend([("text", text[done:kept]), ("cut", cut)])
            found.append(("text", text[end - before_mark : end]))
        else:
            found.append(("text", text[done:end]))

    most = range(_MOST_EXCERPTS if is_long else _MOST_MARKS)
    for _, match in zip(most, marked.finditer(text) if marked else (), strict=False):
        plain(match.start(), _CONTEXT)
        found.append(("mark", match[0]))
        done = match.end()
    plain(len(text), 0)
    return found
