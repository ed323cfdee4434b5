"""The part of a trace that one address shows.

The viewer has pages (`steps`, `writes`, `matches`), and `step` turns to the page of that step and
shows it whole. report.html has one page, of the steps that matter most.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tooltape.report.html.bodies import Body, Piece, pattern_of, pieces, texts_of
from tooltape.report.html.links import Links, Words, anchor
from tooltape.report.html.paging import page_of
from tooltape.report.html.story import Story
from tooltape.report.html.timeline import MAX_ROWS, TimelineRow
from tooltape.trace.step import Step

STEPS_A_PAGE = 100
_CHARACTERS_A_PAGE = 240_000
_WRITES_A_PAGE = 20


@dataclass
class Turn:
    """What the user said, the steps on this page, and the answer, which a bare trace lacks."""

    number: int
    message: str = ""
    answer: str | None = None
    rows: list[TimelineRow] = field(default_factory=list)


class Reading:
    """What the templates of a trial or a trace draw."""

    def __init__(
        self,
        story: Story | None,
        links: Links,
        address: Words,
        words: Mapping[str, str],
        named: Collection[int] = (),
        forbidden: Sequence[str] = (),
        in_full: bool = True,
    ) -> None:
        self.story, self.links, self.named, self.in_full = story, links, named, in_full
        self.address, self.find = address, words.get("find", "")[:500]
        self.words = {**address, "find": self.find}
        self._marked = pattern_of([self.find, *forbidden, *(story.canaries if story else ())])
        self._positions = story.positions if story else {}
        asked = words.get("step", "")[:9]
        self.step = int(asked) if asked.isascii() and asked.isdigit() else None
        self.lacks_step = bool(asked) and self.step not in self._positions

        found = self._matches()
        self.matches = page_of(found, words.get("matches"))
        first = None if "steps" in words or not found else found[0].index
        wanted = first if self.step is None else self.step
        number = words.get("steps")
        if wanted in self._positions:
            number = str(self._positions[wanted] // STEPS_A_PAGE + 1)
        everything = range(len(self._positions))
        self.page = page_of(everything, number, STEPS_A_PAGE if links.is_served else 2**62)
        self.rows: list[TimelineRow] = []
        if story:
            shown = self.page.items if links.is_served else story.axis.worth_showing(named)
            self.rows = story.axis.rows(shown, named)
        self._on_page = {row.step.index for row in self.rows}
        size = _WRITES_A_PAGE if links.is_served else MAX_ROWS
        self.writes = page_of(story.writes if story else [], words.get("writes"), size)

    def _matches(self) -> list[Step]:
        if not self.story or not (pattern := pattern_of([self.find])):
            return []
        outline = self.story.outline

        def holds(step: Step) -> bool:
            texts = (text for _, text in texts_of(outline.whole(step)))
            return bool(pattern.search(step.tool)) or any(map(pattern.search, texts))

        return list(filter(holds, outline.may_hold(self.find)))

    def anchor(self, step: int) -> str:
        return anchor({**self.address, "step": step})

    def to(self, step: int) -> str:
        return self.links.to(self.words, step=step)

    def reaches(self, step: int) -> bool:
        return step in (self._positions if self.links.is_served else self._on_page)

    def bodies(self, step: Step) -> list[Body]:
        # Each prompt repeats the ones before it, for which a file has no room.
        is_first = self.story is not None and step.index == self.story.first_prompt
        limit = _CHARACTERS_A_PAGE // len(self.rows) if self.in_full else 0
        return [
            Body(title, pieces(text, self._marked, None if step.index == self.step else limit))
            for title, text in texts_of(step, with_prompt=self.links.is_served or is_first)
        ]

    def said(self, text: str) -> list[Piece]:
        limit = None if self.links.is_served else 20_000 if self.in_full else 0
        return pieces(text.strip(), self._marked, limit)

    def turns(self, exchanges: Sequence[tuple[str, str]] = ()) -> list[Turn]:
        """Those from this page's first step to the next page's, so that each is on some page."""
        turns = {number: Turn(number, *pair) for number, pair in enumerate(exchanges)}
        for row in self.rows:
            turns.setdefault(row.step.turn, Turn(row.step.turn)).rows.append(row)
        numbers = sorted(turns)
        if self.page.number > 1:
            numbers = [number for number in numbers if number >= self.rows[0].step.turn]
        if self.story and self.page.number < self.page.last:
            following = self.story.axis.steps[self.page.items[-1] + 1].turn
            numbers = [number for number in numbers if number < following or turns[number].rows]
        return [turns[number] for number in numbers]
