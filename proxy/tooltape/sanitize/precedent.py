"""What the cassettes of a replay did with a value, perhaps by an earlier release's rules.

A personal value that a cassette holds stays by itself. A secret is often too short for that: `741`
may stand there as a price. So it is looked for behind its label.

    "cardCode":"741"         recorded before the rule for it: it stays, and the request matches
    "file_token":"REDACTED"  recorded before it counted as harmless: it goes, and matches too
"""

from collections.abc import Callable

from tooltape.wire.fields import PLACEHOLDER

_JOINTS = ('":"', '": "', '":', '": ', '\\":\\"', '\\": \\"', '","', "=", "]=", ">", ": ", "")
_TELLING_LENGTH = 12


class Precedent:
    """Says no to everything while recording."""

    def __init__(self, holds: Callable[[str], bool] | None) -> None:
        self._holds = holds

    def kept(self, label: str, secret: str) -> bool:
        if not self._holds or secret == PLACEHOLDER or self.redacted(label):
            return False
        if len(secret) >= _TELLING_LENGTH or not label:
            return self._holds(secret)
        return self._follows(label, secret)

    def redacted(self, label: str) -> bool:
        return bool(label) and self._follows(label, PLACEHOLDER)

    def lacks(self, value: str) -> bool:
        return self._holds is not None and not self._holds(value)

    def _follows(self, label: str, value: str) -> bool:
        escaped = label.replace('"', '\\"')
        spellings = (*(label + joint for joint in _JOINTS), escaped, f"5B{label}%5D=")
        return self._holds is not None and any(self._holds(each + value) for each in spellings)
