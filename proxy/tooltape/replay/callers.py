"""Who is behind a credential. A token that the API issued is its owner's, however often renewed.

POST /login user=ana            -> token 1      a login: the same login is the same caller
POST /refresh, with token 1     -> token 2      a renewal: still ana
GET /cart, with cookie 2        -> cookie 3     a cookie that rotates: still ana
POST /login user=ben, cookie 3  -> cookie 4     a login again: another caller
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

from tooltape.cassette.format import decode_caller
from tooltape.replay.history import Recorded
from tooltape.sanitize.callers import is_issued, issued_in
from tooltape.sanitize.kinds.secret import TOKEN_PREFIX
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import LOGIN_REQUESTS, RENEWAL
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Request, Response

NOBODY = ""
_PASSWORD = re.compile(rf"(pass|pwd)[\w\]\"]*\W{{1,4}}{PLACEHOLDER}".encode(), re.IGNORECASE)


class Callers:
    """The callers of some cassettes. It reads them only once two credentials differ."""

    def __init__(
        self, recordings: Iterable[Iterable[Recorded]], read: Callable[[Request], ToolCall]
    ) -> None:
        self._recordings, self._read = recordings, read

    def owner(self, mark: str) -> str:
        """One mark for all the credentials of one caller."""
        return self._owners.get(mark, mark) if is_issued(mark) else mark

    def is_known(self, owner: str, beside: Iterable[object]) -> bool:
        """Whether this caller made any call in one of these cassettes, given by their histories."""
        return not self._histories.get(owner, set()).isdisjoint(beside)

    @cached_property
    def _histories(self) -> dict[str, set[object]]:
        histories: dict[str, set[object]] = {}
        for recorded in chain.from_iterable(self._recordings):
            for mark in decode_caller(recorded.line):
                histories.setdefault(self.owner(mark), set()).add(recorded.history)
        return histories

    @cached_property
    def _owners(self) -> dict[str, str]:
        owners: dict[str, str] = {}
        greeted: set[tuple[object, str]] = set()
        for recorded in sorted(chain.from_iterable(self._recordings), key=lambda r: r.order):
            exchange = recorded.exchange
            issued = _issued_by(exchange.response) if exchange.response else ()
            new = [(place, mark) for place, mark in issued if mark not in owners]
            if not new:
                continue
            call = self._read(exchange.request)
            carried = {place: owners.get(mark, mark) for place, mark in call.request.caller}
            login = _login(call, carried)
            for place, mark in new:
                is_first = (recorded.history, place) not in greeted
                greeted.add((recorded.history, place))
                if login:
                    owners[mark] = login
                elif place in carried and not _is_login(call):
                    owners[mark] = carried[place]
                elif is_first and place.startswith("cookie ") and call.effect == "read":
                    owners[mark] = NOBODY  # the same visitor, before and after the first cookie
                else:
                    owners[mark] = mark
        return owners


def _issued_by(response: Response) -> Iterable[tuple[str, str]]:
    """The marks of the tokens in an answer, each with the place where it is to be sent back."""
    for name, value in response.headers:
        is_cookie = name.lower() == "set-cookie"
        place = f"cookie {value.partition('=')[0].strip()}" if is_cookie else name.lower()
        yield from ((place, mark) for mark in issued_in(value))
    yield from (("", mark) for mark in issued_in(response.body.decode("latin-1")))


def _is_login(call: ToolCall) -> bool:
    path, body = call.request.path, call.request.body
    return bool(call.type == "auth" or LOGIN_REQUESTS.search(path) or _PASSWORD.search(body))


def _login(call: ToolCall, carried: dict[str, str]) -> str | None:
    """The caller whom a login or a renewal proves, if the call is one."""
    request = call.request
    if RENEWAL.search(f"{request.path} {call.arguments.get('grant_type')}") and carried:
        return carried[min(carried, key=lambda p: (not RENEWAL.search(p), p.startswith("cookie")))]
    proof = {place: owner for place, owner in carried.items() if not place.startswith("cookie ")}
    if not _is_login(call) or not (proof or PLACEHOLDER.encode() in request.body):
        return None
    asked = call.arguments if call.type == "auth" else call.counted
    digest = hashlib.sha256(jsontext.canonical([call.address, asked, proof]))
    return TOKEN_PREFIX + digest.hexdigest()[:20]
