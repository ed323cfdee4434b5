"""Small pieces of wording, and the guard that keeps recorded text from driving a terminal."""

import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def say(lines: Iterable[str]) -> None:
    """On stderr, since stdout is the agent's. Indented lines continue the one before."""
    for line in lines:
        text = printable(line if line.startswith(" ") else f"tooltape: {line}")
        with suppress(OSError):  # a closed terminal must not cost the cassette or the exit code
            print(text, file=sys.stderr, flush=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def breakdown(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
