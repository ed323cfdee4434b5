"""What the cassettes of a replay did with a value, perhaps by an earlier release's rules.

A personal value that a cassette holds stays by itself. A secret is often too short for that: `741`
may stand there as a price. So it is looked for behind its label. The first line that fits decides:

    a cassette has "cardCode":"741"       recorded before the rule for it: it stays, and matches
    or "cardCode":"REDACTED"              it goes, and matches too, even if it is harmless today
    the case has must_not_send: "741"     it stays, or the check could not see it
"""

from collections.abc import Callable

from tooltape.sanitize.forbidden import Forbidden
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER

Holds = Callable[[str], bool]

_JOINTS = ('":"', '": "', '":', '": ', '\\":\\"', '\\": \\"', '","', "=", "]=", ">", ": ", "")
_TELLING_LENGTH = 12


class Precedent:
    """Says no to everything while recording."""

    def __init__(self, holds: Holds | None, recorded: Holds | None = None, case: str = "") -> None:
        """`holds` knows the case and the cassettes, and `recorded` the cassettes alone."""
        self._holds, self._recorded, self._case = holds, recorded, case.lower()
        self.forbidden = Forbidden(case)

    def kept(self, label: str, secret: str) -> bool:
        if not self._holds or secret == PLACEHOLDER:
            return False
        if self.redacted(label):
            return _follows(self._recorded, label, secret)
        if len(secret) >= _TELLING_LENGTH or not label:
            return self._holds(secret)
        return _follows(self._holds, label, secret) or jsontext.dump(secret.lower()) in self._case

    def redacted(self, label: str) -> bool:
        return bool(label) and _follows(self._holds, label, PLACEHOLDER)

    def lacks(self, value: str) -> bool:
        return self._holds is not None and not self._holds(value)


def _follows(holds: Holds | None, label: str, value: str) -> bool:
    escaped = label.replace('"', '\\"')
    spellings = (*(label + joint for joint in _JOINTS), escaped, f"5B{label}%5D=")
    return holds is not None and any(holds(each + value) for each in spellings)
