"""What becomes of content that the sanitizer cannot read, or under `strict` cannot vouch for."""

from collections import Counter
from functools import partial

from tooltape.sanitize.free_text import FreeText
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns


class Uninspected:
    """Counts such content, and keeps or drops it as the settings say."""

    def __init__(self, settings: SanitizeSettings, stand_ins: StandIns) -> None:
        self.drops = settings.binary == "drop" or settings.strict
        self.free_text = FreeText(stand_ins) if settings.strict else None
        self.reasons: Counter[str] = Counter()
        self._noted: list[str] = []
        self._journal = stand_ins.journal

    @property
    def count(self) -> int:
        """Setting it takes back the latest, before a message is read again."""
        return len(self._noted)

    @count.setter
    def count(self, count: int) -> None:
        if taken_back := self._noted[count:]:
            self.reasons -= Counter(taken_back)
            del self._noted[count:]

    def note(self, reason: str) -> None:
        self._journal.effects.append(partial(self._count, reason))
        self._count(reason)

    def _count(self, reason: str) -> None:
        self._noted.append(reason)
        self.reasons[reason] += 1
