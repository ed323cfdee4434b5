"""What becomes of content that the sanitizer cannot read, or under `strict` cannot vouch for."""

from collections import Counter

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

    @property
    def count(self) -> int:
        """Setting it takes back the latest, before a message is read again."""
        return len(self._noted)

    @count.setter
    def count(self, count: int) -> None:
        self.reasons -= Counter(self._noted[count:])
        del self._noted[count:]

    def note(self, reason: str) -> None:
        self._noted.append(reason)
        self.reasons[reason] += 1
