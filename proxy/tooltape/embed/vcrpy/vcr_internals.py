"""Each use of vcrpy's private names. A persister is told neither the requests nor who loads."""

import inspect
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

Matcher = Callable[[Any, Any], Any]


def callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame


def loading_cassette() -> Any:
    """The vcrpy cassette that is calling the persister, or None if it is other code."""
    from vcr.cassette import Cassette

    owners = (frame.f_locals.get("self") for frame in callers() if frame.f_code.co_name == "_load")
    return next((owner for owner in owners if isinstance(owner, Cassette)), None)


def wrap_matchers(cassette: Any, wrap: Callable[[Matcher], Matcher]) -> None:
    cassette._match_on = [wrap(matcher) for matcher in cassette._match_on]


def edit_answers(cassette: Any, edit: Callable[[Any, Any], Any]) -> None:
    play = cassette.play_response
    cassette.play_response = lambda request: edit(request, play(request))
