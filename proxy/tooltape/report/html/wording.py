"""The templates' filters. All return plain text, which the templates then escape."""

import re
from typing import Any

import msgspec

from tooltape.text import printable
from tooltape.trace.caveats import counted_kind
from tooltape.wire import jsontext

_BETWEEN_LAYOUT = re.compile(r"[^\n\t]+")


def visible(text: str) -> str:
    """Line breaks and tabs stay; other controls, which could reorder the page, are spelled out."""
    return _BETWEEN_LAYOUT.sub(lambda run: printable(run[0]), text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{len(text) - limit:,} more characters]"


def pretty(value: Any) -> str:
    if isinstance(value, str):
        return value
    text = jsontext.dump(value)
    return msgspec.json.format(text, indent=0 if len(text) < 70 else 2)


def percent(share: float) -> str:
    """Never rounds a failure away, or a lone success."""
    whole = round(share * 100)
    return f"{share:.1%}" if whole in (0, 100) and 0 < abs(share) < 1 else f"{whole}%"


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:,.1f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.1f} ms"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


FILTERS = {each.__name__: each for each in (clip, counted_kind, dollars, duration, percent, pretty)}
