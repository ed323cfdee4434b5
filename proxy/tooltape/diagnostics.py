"""tooltape's own bugs: where each happened, and how often.

An exception's message and a frame's variables can quote data that has not been sanitized, so a
description holds only the type, and the files, lines and functions.
"""

import asyncio
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tooltape.text import say
from tooltape.wire.limits import BodyTooLargeError

_PACKAGE = Path(__file__).parent
_MOST_FRAMES = 4


def describe_bug(error: BaseException) -> str:
    """The innermost frame, and then those of tooltape that led to it."""
    places = []
    for depth, (frame, line) in enumerate(reversed([*traceback.walk_tb(error.__traceback__)])):
        path = Path(frame.f_code.co_filename)
        if (is_own := path.is_relative_to(_PACKAGE)) or not depth:
            file = path.relative_to(_PACKAGE) if is_own else path.name
            places.append(f"{file}:{line} in {frame.f_code.co_name}")
    where = ", from ".join(places[:_MOST_FRAMES]) or "an unknown place"
    return f"internal error ({type(error).__name__} at {where})"


class InternalErrors(Counter[str]):
    """The bugs that one run has met, by description. Each is told when it first comes up."""

    def note(self, error: BaseException) -> str:
        """Gives its description. A message that is past a limit is no bug, and is not counted."""
        description = describe_bug(error)
        if not isinstance(error, BodyTooLargeError | RecursionError):
            say([] if description in self else [description])
            self[description] += 1
        return description

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Go on after any error."""
        try:
            yield
        except Exception as error:
            self.note(error)

    @contextmanager
    def watching_loop(self) -> Iterator[None]:
        """Count what escapes a callback or task. Nothing says whose it was, so every run does."""
        loop = asyncio.get_running_loop()
        if not isinstance(handler := loop.get_exception_handler(), _LoopHandler):
            loop.set_exception_handler(handler := _LoopHandler())
        handler.watchers.append(self)
        try:
            yield
        finally:
            handler.watchers.pop(list(map(id, handler.watchers)).index(id(self)))


class _LoopHandler:
    """asyncio's own handler quotes the error, and reports each connection that is cut."""

    def __init__(self) -> None:
        self.watchers: list[InternalErrors] = []

    def __call__(self, _: object, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if isinstance(error, Exception) and not isinstance(error, OSError):
            for errors in {id(each): each for each in self.watchers or [InternalErrors()]}.values():
                errors.note(error)
