"""The settings by which a cassette is reviewed."""

from dataclasses import dataclass, field
from pathlib import Path

from tooltape.sanitize.settings import SanitizeSettings


@dataclass(frozen=True, eq=False)
class ScanRules:
    """Compared by identity, so that it can be part of a cache's key."""

    settings: SanitizeSettings = field(default_factory=SanitizeSettings)
    config: Path | None = None
    """The file that they come from. None for the defaults."""
