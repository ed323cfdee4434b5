"""What becomes of content that the sanitizer cannot read."""

from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns


class Uninspected:
    """Counts such content, and keeps or drops it as the settings say."""

    def __init__(self, settings: SanitizeSettings, stand_ins: StandIns) -> None:
        self.count = 0
        self._drops_binary = settings.binary == "drop" or settings.strict

    def binary(self, body: bytes) -> bytes:
        self.count += 1
        return b"" if self._drops_binary else body
