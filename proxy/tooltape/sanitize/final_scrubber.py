"""The sanitizer's second pass: when a run ends, over all that the first pass has written.

The first pass cannot know what a later message will teach:

    step 0   search q="Ana Reyes"              free text, so it is written as it is
    step 1   {"full_name": "Ana Reyes"}        now it is known for a name, and becomes Mia Holt

So each file is read once more, and step 0 becomes q="Mia Holt". This pass detects nothing. It finds
known values by their keyed hashes alone, so it can also finish the partial cassette of a recorder
that was killed. Until it has run, a file is private, and `export` and `case new` refuse it.
"""

from collections.abc import Iterable
from copy import copy

from tooltape.sanitize.kinds.secret import TOKEN_PREFIX
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.fields import PLACEHOLDER


class FinalScrubber(KnownValueReplacer):
    """The second pass over a run's trace."""

    def __init__(self, rules: Rules, run: StandIns) -> None:
        super().__init__(rules, StandIns(run.key, Traffic.SANITIZED, run.learned))
        self._stand_ins.sightings, self._stand_ins.has_sighted_inherited = run.sightings, True
        self._stand_ins.precedent.forbidden = copy(run.precedent.forbidden)
        self._stand_ins.precedent.forbidden.where = "said"
        self.has_learned = bool(run.learned.windows)
        """If not, it changes nothing."""
        self._run, self.is_parsed = run, True

    def stand_ins_for(self, lines: Iterable[str]) -> dict[str, list[str]]:
        """By kind, those that the run made, and those of its cassettes that the lines show."""
        run = self._run
        listed = {(pair.kind, pair.stand_in) for pair in run.learned.by_hash.values()} | run.held
        shown = run.inherited.shown_in(line.replace("\\n", " ") for line in lines)
        listed |= {(pair.kind, pair.stand_in) for pair in shown}

        by_kind: dict[str, list[str]] = {}
        for kind, stand_in in sorted(listed):
            if stand_in != PLACEHOLDER and not stand_in.startswith(TOKEN_PREFIX):  # self-evident
                by_kind.setdefault(kind, []).append(stand_in)
        return by_kind
