"""Writes a page that was never recorded, with all that it says of itself made true."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from tooltape.replay.page import (
    NEXT_LINK,
    Page,
    Paging,
    Role,
    cursors_of,
    name_of,
    points_on,
    role_of,
    whole_number,
)
from tooltape.replay.wording import Place, field_of
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import LAST_PAGE, MORE_PAGES
from tooltape.wire import urls
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

_LENGTHS = re.compile(r"((results?|items?|page|key)_)?count|returned|size|number_of_elements")
_PAGE_COUNTS = re.compile(r"(total_|num_|nb_|number_of_)?pages|page_count|last_page")
_LINK = re.compile(r"(https?://|/|\?)\S*")


class UnknownFieldError(Exception):
    """Nothing shows what a field would hold on this page."""


@dataclass
class Cut:
    """Some items of a list, to be answered in the form of a recorded page."""

    call: ToolCall
    paging: Paging
    model: Page
    pages: list[Page]
    items: list[Any]
    start: int
    size: int | None
    number: int
    more: bool | None
    length: int | None
    """The whole list's, if its end was seen."""

    @property
    def _stop(self) -> int:
        return self.start + len(self.items)

    def response(self) -> Response:
        model = self.model
        values = {place: self._value(place, old) for place, old in model.fields.items()}
        values[model.place] = self.items

        def edit(value: Any, place: Place = ()) -> Any:
            if isinstance(value, dict) and place not in values:
                return {key: edit(item, (*place, key)) for key, item in value.items()}
            return values.get(place, value)

        response = model.call.edit_result(model.response, edit)
        if model.call.result(response) != edit(model.call.result(model.response)):
            raise UnknownFieldError
        for place, value in values.items():
            if place[:1] == ("X-",):
                text = "" if value is None else str(value)
                text = text.lower() if isinstance(value, bool) else text
                response = response.with_header(f"X-{place[1]}", text)
        return self._with_link(response.without_headers({"etag", "link", "content-range"}))

    def _with_link(self, response: Response) -> Response:
        if not self.more:
            return response
        if link := NEXT_LINK.search(self.model.response.header("link") or ""):
            return response.with_header("Link", f'<{self._next_link(link[1])}>; rel="next"')
        # Some APIs mention a next page only when there is one. Silence would pass for the end.
        if self.model.says_more is None and self.model.is_last:
            size = name_of(self.paging.places.get("size", ()))
            if size == "per_page" and not self.model.place:
                return response.with_header("Link", f'<{self._next_link("?page=2")}>; rel="next"')
            if size.startswith("max_") or (size == "page_size" and not self._position()):
                raise UnknownFieldError
        return response

    def _value(self, place: Place, old: Any) -> Any:
        name, number = name_of(place), whole_number(old)
        spell = str if isinstance(old, str) else int
        if old in ("true", "false") or isinstance(old, bool):
            return self._flag(name, old)
        if name in ("first_id", "start_cursor", "last_id", "end_cursor"):
            end = self.items[:1] if name in ("first_id", "start_cursor") else self.items[-1:]
            return self._cursor(end[0], name) if end else None
        if points_on(place):
            return self._next(place, old)
        if re.search(r"(^|_)prev", snake(field_of(place))):
            return self._previous(old)
        base, _, query = old.partition("?") if isinstance(old, str) else ("", "", "")
        if query and _LINK.fullmatch(old) and any(map(role_of, urls.parse_form(query))):
            if name not in ("self", "href", "url"):  # a link to the last page, say
                raise UnknownFieldError
            return f"{base}?{self.call.request.query}"
        if number is None:
            return old
        if _PAGE_COUNTS.fullmatch(name):
            total = self.model.total if self.length is None else self.length
            if total is None:
                raise UnknownFieldError
            return spell(-(-total // (self.size or total or 1)) or number)
        if name == "count" and self.model.total == number and not self._has_total():
            return old
        is_size = number == self.model.paging.numbers.get("size") and role_of(name) == "size"
        is_length = _LENGTHS.fullmatch(name) and number == len(self.model.items)
        if is_length and not (name == "size" and is_size):
            # On a list's only page, a count may as well be the list's.
            is_alone = self.model.says_more is None and number == self.length
            if is_alone and len(self.items) != number:
                raise UnknownFieldError
            return spell(len(self.items))
        if role_of(name) == "size" and name != "count":
            return spell(self.size or max(number, len(self.items)))
        if role_of(name) == "offset" or (name == "start" and number == self.model.start):
            return spell(self.start)
        return spell(self.number) if role_of(name) == "number" else old

    def _has_total(self) -> bool:
        return any(name_of(place).startswith("total") for place in self.model.fields)

    def _flag(self, name: str, old: Any) -> Any:
        if name.startswith("has_prev"):
            return self.start > 0
        if name == "incomplete_results" or not (MORE_PAGES.match(name) or LAST_PAGE.match(name)):
            return old
        if self.more is None:
            raise UnknownFieldError
        return self.more == bool(MORE_PAGES.match(name))

    def _cursor(self, item: Any, name: str) -> Any:
        if not (cursors := cursors_of(item)):
            raise UnknownFieldError
        return str(cursors[0]) if "cursor" in name or "token" in name else cursors[0]

    def _previous(self, old: Any) -> Any:
        if not self.start:
            return None if self.model.start else old
        role, name = self._position() or ("cursor", "")
        if role == "cursor" or not self.size or (old and not _LINK.fullmatch(str(old))):
            raise UnknownFieldError
        value = max(self.start - self.size, 0) if role == "offset" else self.number - 1
        return self._link(name, value)

    def _next(self, place: Place, old: Any) -> Any:
        name, model = name_of(place), self.model
        if self.more is None:
            raise UnknownFieldError
        if not self.more:
            return None if model.says_more else old
        if isinstance(old, str) and _LINK.fullmatch(old):
            return self._next_link(old)
        spell = str if isinstance(old, str) else int
        if old and model.items and str(old) in map(str, cursors_of(model.items[-1])[:1]):
            return spell(self._cursor(self.items[-1], name))
        if name == "next_page" and (not old or whole_number(old)):
            return spell(self.number + 1)
        if whole_number(old) == model.end or (not old and "offset" in name):
            return spell(self._stop)
        if old and model.end == self._stop:
            return old
        if old:  # a token that only the API can make
            raise UnknownFieldError
        if re.search("cursor|token|after|id$", name):
            return self._cursor(self.items[-1], name)
        return self._next_link("")

    def _position(self) -> tuple[Role, str] | None:
        """The argument with which this API is asked for a later page."""
        pagings = (self.paging, *(page.paging for page in self.pages))
        places = ((role, place) for each in pagings for role, place in each.places.items())
        return next(((role, field_of(place)) for role, place in places if role != "size"), None)

    def _next_link(self, old: str) -> str:
        query = urls.parse_form(old.partition("?")[2])
        roles = ((role_of(name), name) for name in query)
        position = next(((r, n) for r, n in roles if r and r != "size"), None) or self._position()
        if not position:
            raise UnknownFieldError
        role, name = position
        value: Any = self._stop if role == "offset" else self.number + 1
        if role == "cursor":
            last = cursors_of(self.model.items[-1])[:1] if self.model.items else []
            if name in query and self.model.end == self._stop:
                value = query[name]
            elif name in query and query[name] not in map(str, last):
                raise UnknownFieldError
            else:
                value = self._cursor(self.items[-1], name)
        elif role == "number" and self.start and "number" not in self.paging.numbers:
            raise UnknownFieldError
        return self._link(name, value, old)

    def _link(self, name: str, value: Any, old: str = "") -> str:
        request = self.call.request
        if request.method != "GET":
            raise UnknownFieldError
        asked = urls.parse_form(request.query).items()
        query = {k: v for k, v in asked if role_of(k) in (None, "size")} | {name: value}
        base = old.partition("?")[0] or request.origin + request.path
        return f"{base}?{urlencode(query, doseq=True)}"
