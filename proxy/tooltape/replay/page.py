"""One page of a list: the arguments that ask for it, and what its answer says of the rest."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tooltape.replay.wording import Place, field_of
from tooltape.tools import conventions as usual
from tooltape.tools.call import ToolCall
from tooltape.tools.field_paths import is_listed
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

Role = Literal["size", "offset", "number", "cursor"]
_ROLES: dict[Role, re.Pattern[str]] = {
    "size": usual.PAGE_SIZES,
    "offset": usual.PAGE_OFFSETS,
    "number": usual.PAGE_NUMBERS,
    "cursor": usual.PAGE_CURSORS,
}
_GRAND_TOTAL = re.compile(r"(x_)?total(_?(count|items|results|records|entries|elements|size))?")
NEXT_LINK = re.compile(r'<([^>]*)>[^,<]*rel="?next\b')


def name_of(place: Place) -> str:
    return snake(field_of(place[-1:]))


def role_of(name: str) -> Role | None:
    return next((role for role, names in _ROLES.items() if names.fullmatch(snake(name))), None)


def whole_number(value: Any) -> int | None:
    is_whole = type(value) in (int, str) and re.fullmatch("[0-9]{1,9}", str(value))
    return int(value) if is_whole else None


class Paging(NamedTuple):
    """The arguments of a read that choose a page."""

    places: dict[Role, Place]
    numbers: dict[Role, int]
    cursor: str | None
    listing: bytes
    """Equal for all pages of one list."""


def paging_of(call: ToolCall) -> Paging:
    places: dict[Role, Place] = {}
    numbers: dict[Role, int] = {}
    cursor, rest = None, []
    leaves = dict(jsontext.leaves(call.counted))
    names = set(map(name_of, leaves))
    for place, leaf in leaves.items():
        role, number = role_of(name_of(place)), whole_number(leaf)
        is_filter = (
            is_listed(place, call.tool.match)
            or (role == "cursor" and re.match(r"\d{4}-\d\d-\d\d", str(leaf)))
            or (leaf in call.path_ids and name_of(place) != "page")
            or any(usual.CODE_FIELDS.search(snake(str(step))) for step in place[:-1])
            or (name_of(place) == "size" and not names & {"page", "offset", "from"})  # a shoe's
        )
        if not role or is_filter or role in places:
            rest += [[place, leaf]] if place else []
        elif role == "cursor" and leaf not in (None, ""):
            places[role], cursor = place, str(leaf)
        elif number is not None:
            places[role], numbers[role] = place, number
        elif leaf not in (None, ""):
            rest.append([place, leaf])
    listing = jsontext.canonical([call.address, sorted(rest, key=lambda pair: str(pair[0]))])
    return Paging(places, numbers, cursor, listing)


def _fields(value: Any, place: Place = ()) -> dict[Place, Any]:
    """All values, with lists left whole."""
    if not isinstance(value, dict):
        return {place: value}
    return {p: v for key, item in value.items() for p, v in _fields(item, (*place, key)).items()}


def cursors_of(item: Any) -> list[Any]:
    """The values by which a caller may ask for what follows an item, the likeliest first."""
    fields = item if isinstance(item, dict) else {"id": item}
    names = ["cursor", "id", *filter(usual.is_id_field, fields)]
    return [fields[name] for name in names if type(fields.get(name)) in (str, int)]


def points_on(place: Place) -> bool:
    """Whether a field of an answer leads to the next page."""
    name = snake(field_of(place))
    is_next = re.search(r"(^|_)(next|continuation|cursor|after|last_evaluated)(_|$)", name)
    return bool(is_next) and not re.search("prev|before|start_cursor|has_next", name)


@dataclass
class Page:
    """A recorded answer that holds a list."""

    call: ToolCall
    paging: Paging
    response: Response
    place: Place
    items: list[Any]
    fields: dict[Place, Any]
    """The rest of its result, and its `X-` headers."""
    start: int = 0

    @classmethod
    def read(cls, call: ToolCall, response: Response) -> "Page | None":
        fields, paging = _fields(call.result(response)), paging_of(call)
        lists = [place for place, value in fields.items() if isinstance(value, list)]
        lists = [place for place in lists if fields[place]] or lists
        if len(lists) != 1 or (response.json() is jsontext.NOT_JSON and call.protocol == "rest"):
            return None
        items = fields.pop(lists[0])
        if len(items) > paging.numbers.get("size", len(items)):  # so that is no page size
            return None
        for name, value in response.headers:
            if re.fullmatch(r"x-(total|page|per-page|next|prev|has-more|offset).*", name.lower()):
                fields["X-", name[2:]] = value
        page = cls(call, paging, response, lists[0], items, fields)
        # It may count guests or seats, unless the answer behaves as a page does.
        is_count = name_of(paging.places.get("size", ())) == "count"
        is_idle = len(items) != paging.numbers.get("size") and page.says_more is None
        return None if is_count and is_idle else page

    @property
    def end(self) -> int:
        return self.start + len(self.items)

    @cached_property
    def total(self) -> int | None:
        for place, value in self.fields.items():
            name, number = name_of(place), whole_number(value)
            if _GRAND_TOTAL.fullmatch(name) and number is not None:
                return number
        # `count` is the list's beside `previous`, or where it cannot be the page's.
        named = {name_of(place): whole_number(value) for place, value in self.fields.items()}
        count = named.get("count")
        return count if "previous" in named or count != len(self.items) else None

    @property
    def says_more(self) -> bool | None:
        """Whether items follow, if the answer tells."""
        for place, value in self.fields.items():
            if isinstance(value, bool) and name_of(place) != "incomplete_results":
                if usual.MORE_PAGES.match(name_of(place)):
                    return value
                if usual.LAST_PAGE.match(name_of(place)):
                    return not value
        pointers = [value for place, value in self.fields.items() if points_on(place)]
        link = self.response.header("link") or ""
        if any(pointers) or NEXT_LINK.search(link):
            return self.total is None or self.end < self.total
        if self.total is not None:
            return self.end < self.total
        return False if pointers or re.search('rel="?(prev|first)', link) else None

    @property
    def is_last(self) -> bool:
        if (more := self.says_more) is not None:
            return not more
        length = len(self.items)
        is_short = length < self.paging.numbers.get("size", 1)
        return is_short and length not in usual.PAGE_CAPS
