from typing import Any

from tooltape.sanitize.stand_ins import StandIns

_MOST_ENTRIES = 4096
_LONGEST_TEXT = 256


class Memo:
    """What became of fields that recur. It forgets all once the run learns a value in one."""

    def __init__(self, stand_ins: StandIns) -> None:
        self.results: dict[tuple[str, Any], Any] = {}
        """By name and value."""
        self._stand_ins = stand_ins
        self._leads: set[str] = set()
        self._has_learned = False
        stand_ins.watchers.append(self._notice)

    def keep(self, name: str, value: str | int, result: Any) -> None:
        if self._has_learned:  # perhaps from this very value, whose start was then read too soon
            self._has_learned = False
            return
        text = f"{name} {value}"
        if len(text) > _LONGEST_TEXT or "%" in text or "\\" in text or "&" in text:
            return  # an escape could hide a word
        if len(self.results) >= _MOST_ENTRIES:
            self.forget()
        self._leads.update(self._stand_ins.leads_in(text).values())
        self.results[name, value] = result

    def _notice(self, lead: str) -> None:
        self._has_learned = True
        if lead in self._leads:
            self.forget()

    def forget(self) -> None:
        self.results.clear()
        self._leads.clear()
