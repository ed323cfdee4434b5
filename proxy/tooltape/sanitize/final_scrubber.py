"""What a run knows at its end, and did not know when its first steps were written."""

from collections.abc import Iterable

from tooltape.sanitize.kinds.secret import TOKEN_PREFIX
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.pairs import WORD
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.fields import PLACEHOLDER


class FinalScrubber(KnownValueReplacer):
    def __init__(self, rules: Rules, run: StandIns) -> None:
        super().__init__(rules, StandIns(run.key, Traffic.SANITIZED, run.learned))
        self.has_learned = bool(run.learned.windows)
        """If not, it changes nothing."""
        self._run = run

    def stand_ins_for(self, lines: Iterable[str]) -> dict[str, list[str]]:
        """By kind, those that the run made, and those of its cassettes that the lines show."""
        run = self._run
        listed = {(pair.kind, pair.stand_in) for pair in run.learned.by_hash.values()} | run.held
        words = {p: WORD.findall(p.stand_in.lower()) for p in run.inherited.by_hash.values()}
        unseen = {word for some in words.values() for word in some}
        for line in lines if unseen else ():
            unseen.difference_update(WORD.findall(line.lower().replace("\\n", " ")))
        listed |= {(p.kind, p.stand_in) for p, some in words.items() if unseen.isdisjoint(some)}

        by_kind: dict[str, list[str]] = {}
        for kind, stand_in in sorted(listed):
            if stand_in != PLACEHOLDER and not stand_in.startswith(TOKEN_PREFIX):  # self-evident
                by_kind.setdefault(kind, []).append(stand_in)
        return by_kind
