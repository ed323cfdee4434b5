"""Answers a range that was never recorded, from a file that was recorded in full.

Sanitizing changes a file's length, so a client that plans its ranges by it asks for other ones.
"""

from collections.abc import Iterator

from tooltape.replay.chooser import Choice, Chooser
from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.keys import KeyUse
from tooltape.tools.call import ToolCall
from tooltape.wire import ranges
from tooltape.wire.message import Response
from tooltape.wire.wholes import whole_of


class OtherRanges:
    """Cuts only from recordings of this very state and caller."""

    def __init__(self, index: Index, chooser: Chooser) -> None:
        self._index, self._chooser = index, chooser
        self._last: tuple[list[Recorded], Response | None] = ([], None)

    def answer(self, call: ToolCall, use: KeyUse) -> tuple[Response, Recorded] | None:
        request = call.request
        asked = request.header("range")
        if request.method != "GET" or not (asked or call.name in self._index.ranges):
            return None
        choices = list(self._choices(call, use))
        recordings = [choice.recorded for choice in choices]
        if recordings != self._last[0]:
            self._last = recordings, whole_of(choice.exchange for choice in choices)
        if not (whole := self._last[1]):
            return None
        if not asked:
            return whole, recordings[0]
        span = ranges.asked_span(asked, len(whole.body))
        return span and (ranges.cut(whole, whole.body, span), recordings[0])

    def _choices(self, call: ToolCall, use: KeyUse) -> Iterator[Choice]:
        bare = call.request.without_headers({"range"})
        recorded = self._index.ranges.get(call.name, {}).get(bare.path, ())
        for request in (bare, *(bare.with_header("Range", each) for each in recorded)):
            like = self._index.read(request)
            choice = self._chooser.choose(like, like, use, advance=False)
            if choice and choice.is_exact:
                yield choice
