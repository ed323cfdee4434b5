"""Answers a page of a size that was not recorded, from the items that recorded pages hold.

    recorded   ?limit=3            a b c, more         asked   ?limit=2            a b, more
               ?limit=3&offset=3   d e, the end                ?limit=2&offset=2   c d, more
                                                               ?limit=50           a b c d e

Without the second recording, the last two would miss.
"""

from typing import Any

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.replay.chooser import Chooser
from tooltape.replay.index import Index
from tooltape.replay.ledger import Answer
from tooltape.replay.page import NEXT_LINK, Page, Paging, cursors_of, paging_of, points_on
from tooltape.replay.page_cut import Cut, UnknownFieldError
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import UNTELLING_STATUSES
from tooltape.wire import urls
from tooltape.wire.message import Response


class RecordedLists:
    """The recorded reads that ask for pages of one list."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys: dict[str, dict[bytes, list[bytes]]] = {}

    def pages_like(self, call: ToolCall) -> list[ToolCall]:
        if call.type != "tool_call" or call.effect != "read":
            return []
        if call.name not in self._keys:
            lists: dict[bytes, list[bytes]] = {}
            for key in self._index.keys_by_tool.get(call.name, ()):
                lists.setdefault(paging_of(self._index.call_of(key)).listing, []).append(key)
            self._keys[call.name] = lists
        calls = map(self._index.call_of, self._keys[call.name].get(paging_of(call).listing, ()))
        return [c for c in calls if (answer := self._index.success(c)) and Page.read(c, answer)]


class Pages:
    """Makes pages for one run, from the recordings of its state."""

    def __init__(self, index: Index, chooser: Chooser) -> None:
        self._lists, self._chooser = RecordedLists(index), chooser

    def answer(self, call: ToolCall, like: ToolCall, *, advance: bool) -> Answer | None:
        """None also where a recording of this very page fits as well as any."""
        is_same = is_same_page(call, like)
        own = self._chooser.choose(like, call, "new", advance=False) if is_same else None
        if own and own.is_exact:
            return None
        found = []
        for recorded in self._lists.pages_like(like):
            if not (choice := self._chooser.choose(recorded, call, "new", advance=False)):
                continue
            response = recorded.whole_response(choice.exchange)
            if response and recorded.succeeded(response):
                if page := Page.read(recorded, response):
                    found.append((page, choice))
            elif not is_same and recorded.key == like.key and _is_outage(response):
                self._chooser.choose(recorded, call, "new", advance=advance)
                delivery = as_recorded(choice.exchange, paced=False, late=not choice.is_reused)
                if delivery.response:
                    delivery = delivery.with_response(call.adapt(delivery.response))
                return Answer(delivery, "approximate", choice, recorded=choice.recorded)
        found = [pair for pair in found if pair[1].is_exact] or ([] if own else found)
        try:
            cut = _HeldList([page for page, _ in found]).cut(call) if found else None
            response = cut.response() if cut else None
        except UnknownFieldError:
            return None
        if not (cut and response):
            return None
        for page, _ in found:
            if page.start <= cut.start < max(page.end, page.start + 1):
                self._chooser.choose(page.call, call, "new", advance=advance)
        source = next(choice.recorded for page, choice in found if page is cut.model)
        why = f"its items are those of recorded pages, such as {source}"
        return Answer(Delivery(response=call.adapt(response)), "approximate", why, recorded=source)


def is_same_page(call: ToolCall, like: ToolCall) -> bool:
    return call is like or paging_of(call)[:3] == paging_of(like)[:3]


def _is_outage(response: Response | None) -> bool:
    """Whether a page of any size would have met it."""
    return response is None or response.status >= 500 or response.status in UNTELLING_STATUSES


class _HeldList:
    """What some pages show of their list."""

    def __init__(self, pages: list[Page]) -> None:
        self._pages: list[Page] = []
        self._items: dict[int, Any] = {}
        self._cursors: dict[str, int] = {}
        self._agree = True
        self._first_number = min(page.paging.numbers.get("number", 1) for page in pages) and 1
        self._default: int | None = None
        self._cap: int | None = None
        firsts = [page for page in pages if self._start(page.paging) == 0]
        full = [(len(p.items), p.paging.numbers.get("size")) for p in firsts if p.says_more]
        self._default = next((length for length, size in full if size is None), None)
        self._cap = max((n for n, size in full if size and n < size), default=None)
        waiting = pages
        while placed := [page for page in waiting if self._place(page)]:
            waiting = [page for page in waiting if all(page is not other for other in placed)]

    def _size(self, paging: Paging) -> int | None:
        size = paging.numbers.get("size", self._default)
        return min(size, self._cap) if size and self._cap else size

    def _start(self, paging: Paging) -> int | None:
        start = 0 if paging.cursor is None else self._cursors.get(paging.cursor)
        before = paging.numbers.get("number", self._first_number) - self._first_number
        size = self._size(paging)
        if start is None or before < 0 or (before and not size):
            return None
        return start + paging.numbers.get("offset", 0) + before * (size or 0)

    def _place(self, page: Page) -> bool:
        if (start := self._start(page.paging)) is None:
            return False
        page.start = start
        for position, item in enumerate(page.items, start):
            self._agree &= self._items.setdefault(position, item) == item
            self._cursors |= {str(cursor): position + 1 for cursor in cursors_of(item)[:1]}
        pointers = [str(v) for place, v in page.fields.items() if v and points_on(place)]
        for pointer in [*pointers, *NEXT_LINK.findall(page.response.header("link") or "")]:
            query = urls.parse_form(pointer.partition("?")[2])
            tokens = (str(v) for name, v in query.items() if points_on((name,)) or "token" in name)
            for token in (pointer, *tokens):
                self._cursors.setdefault(token, page.end)
        self._pages.append(page)
        return True

    def cut(self, call: ToolCall) -> Cut | None:
        paging, pages = paging_of(call), self._pages
        start, size = self._start(paging), self._size(paging)
        if start is None or size == 0 or not (pages and self._agree):
            return None
        for role, place in paging.places.items():  # an API ignores `limit` if it knows `per_page`
            if place not in ({p.paging.places.get(role) for p in pages} - {None} or {place}):
                return None
        # An empty page may lie far beyond the end.
        ends = [
            p.end for p in pages if p.is_last and (p.items or p.start - 1 in (-1, *self._items))
        ]
        length = min(ends, default=None)
        if length is not None and length <= max(self._items, default=-1):
            return None
        stops = [n for n in (length, size and start + size) if n is not None]
        if not stops or any(n not in self._items for n in range(start, min(stops))):
            return None
        stop = max(min(stops), start)
        edge = next((page for page in pages if page.end == stop and page.items), None)
        more: bool | None = stop in self._items or (stop < length if length is not None else None)
        if more is None and edge:
            more = edge.says_more
        # A page that has a successor shows best how the API points to one.
        model = edge or max(pages, key=lambda p: (bool(p.says_more) == bool(more), bool(p.items)))
        items = [self._items[n] for n in range(start, stop)]
        number = paging.numbers.get("number", self._first_number)
        return Cut(call, paging, model, pages, items, start, size, number, more, length)
