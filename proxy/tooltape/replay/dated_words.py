"""Today's date in a write's free text, which says no more than the word "today" does."""

from tooltape.replay.made.forms import Present, seconds_of
from tooltape.replay.made.slots import edited, replaced
from tooltape.replay.wording import wording_of
from tooltape.tools.call import ToolCall


def days_in(text: str, started_at: str) -> list[str]:
    """The spellings that a text has of the day on which its call was made."""
    now_s = seconds_of(started_at)
    return [day for _, day in Present(now_s, now_s).days_in(text)] if now_s else []


def undated(call: ToolCall, started_at: str) -> ToolCall:
    """The call itself, if its free text has no such date."""
    days = {place: days_in(text, started_at) for place, text in wording_of(call).items()}
    if not any(days.values()):
        return call
    return edited(call, lambda at, text: replaced(text, dict.fromkeys(days.get(at, ()), "today")))
