"""The zone of the machine that made a recording, as far as a text in that recording shows it."""

import re
from datetime import UTC, timedelta, timezone

from tooltape.replay.made import forms
from tooltape.replay.made.forms import Present

_STEP_S, _WESTMOST_S, _EASTMOST_S = 900, -12 * 3600, 14 * 3600
_FRACTION = re.compile(r":\d\d\.\d*[1-9]")
_SAID_OF_TODAY = re.compile(r"(?i:today|current date|今天|当前日期)[^\n.]{0,40}")


def where_written(present: Present, text: str, *, tells_the_time: bool) -> Present:
    """A chosen time may by chance be the present somewhere, so a plain one is no evidence.

    `tells_the_time` is for a prompt, and for a field such as `sent_at`.
    """
    if any(present.times_in(text)):
        return present
    for found in forms.TIME.findall(text):
        if tells_the_time or _FRACTION.search(found):
            ahead_s = next(forms.readings(found, UTC), 0) - present.now_s
            offset_s = round(ahead_s / _STEP_S) * _STEP_S
            is_a_zone = _WESTMOST_S <= offset_s <= _EASTMOST_S
            if is_a_zone and any((there := _at(present, offset_s)).times_in(found)):
                return there
    said = " ".join(_SAID_OF_TODAY.findall(text)) if tells_the_time else ""
    if not said or present.days_in(said):
        return present
    edges = (_at(present, offset_s) for offset_s in (_EASTMOST_S, _WESTMOST_S))
    return next((there for there in edges if there.days_in(said)), present)


def _at(present: Present, offset_s: int) -> Present:
    """How long ago the run began is left out, or else any time would fit some zone."""
    return Present(present.now_s, present.now_s, timezone(timedelta(seconds=offset_s)))
