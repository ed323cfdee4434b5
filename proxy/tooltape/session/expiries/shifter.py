"""Expiries move on their way to the agent, and move back in all that the agent sends.

    recorded on 1 March, 09:00      {"access_token": "...", "expires_at": "2024-03-01T10:00:00Z"}
    replayed on 5 June, 14:30       {"access_token": "...", "expires_at": "2024-06-05T15:30:00Z"}

So only the agent sees the clock. Matching, the trace and graders have the recording's values, also
where the agent follows a link, presents a token or quotes the answer in a prompt.
"""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from msgspec.structs import replace

from tooltape.sanitize.derived.digests import at_hashes
from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.known_values import Edit, apply_edits
from tooltape.session.expiries.credentials import credential_times
from tooltape.session.expiries.moments import DAY_S, SHAPE, moment_of
from tooltape.session.expiries.records import Value, records_of
from tooltape.tools import conventions
from tooltape.tools.call import ToolCall
from tooltape.wire.fields import snake
from tooltape.wire.message import Request, Response

_NEVER_S = 50 * 365 * DAY_S
"""An expiry this far ahead means "never", and stays."""
_MOST_NUDGES, _SAME_S = 60, 5
_SIGNS = (
    (ord("x"), b"xpir"),
    (ord("X"), b"XPIR"),
    (ord("J"), b"eyJ"),
    (ord("="), b"ignature="),
    (ord("="), b"sig="),
    (ord("_"), b"_until"),
    (ord("U"), b"dUntil"),
)
"""Each with its rarest byte, which is far quicker to look for."""
_COOKIE_EXPIRY = re.compile(r"(;\s*expires\s*=\s*)([^;]*[^;\s])", re.IGNORECASE)
_QUERY = re.compile(r"""\?(?:[^\s"'<>\\?)]|\\++(?:u00(?:26|3[dD])|/))++""")
_PARAMETER = re.compile(r"(?:[?&;]|u0026)([\w-]++)(?:=|\\+u003[dD])([^&\\#,]*[^&\\#,.])")
_POLICY_TIME = re.compile(r'(?<=EpochTime":)(\s*)(\d+)')
_FROM_CLOUDFRONT, _TO_CLOUDFRONT = str.maketrans("-_~", "+=/"), str.maketrans("+=/", "-_~")
_MOVABLE = re.compile(
    rf"{jwt.SHAPE}|(?:eyJ|ew[o0])[\w~-]{{40,}}+|(?:(?<!\d)|(?<=%2\d))(?:{SHAPE})(?!\d)"
)
_NAME_BEFORE = re.compile(r"([A-Za-z][\w-]*?)(?:%3[Dd]|\\+u003[dD]|\W){1,12}$")


class ExpiryShifter:
    """The expiries that one run has moved. It reads no clock: each answer comes with the time."""

    def __init__(self, authenticates: Callable[[str], bool]) -> None:
        self._authenticates = authenticates
        self._recorded: dict[str, str] = {}
        """By the text that the agent got."""
        self._anywhere: set[str] = set()
        self._after_name: set[tuple[str, str]] = set()
        """An agent may come by a date, or by the present time, on its own. These need a name."""
        self._at_hashes: dict[str, str] = {}
        """Those of the tokens that moved, by the recording's."""
        self._then: int | None = None
        self._now, self._is_login, self._asked = 0, False, ""

    @staticmethod
    def may_move(response: Response) -> bool:
        """A quick look, which rules out most answers."""
        whole = response.body
        if response.headers:
            whole += "".join([value for _, value in response.headers]).encode(errors="replace")
        for rare, sign in _SIGNS:  # noqa: SIM110
            if rare in whole and whole.find(sign) >= 0:
                return True
        return False

    def shifted(self, response: Response, call: ToolCall, then: str | None, now: str) -> Response:
        """The answer that was recorded `then`, or else at its own `Date`, as it would be `now`."""
        if not (present := moment_of(now)):
            return response
        past = moment_of(then or "") or moment_of(response.header("date") or "")
        self._then, self._now = past.unix_s if past else None, present.unix_s
        is_login = conventions.LOGIN_CALLS.search(snake(f"{call.request.path} {call.name}"))
        self._is_login = call.type == "auth" or bool(is_login)
        self._asked = str(call.counted)
        response = response.with_headers(
            tuple((n, self._header(n, v)) for n, v in response.headers)
        )
        if response.header("content-range"):  # a part of a file keeps its bytes
            return response
        text = response.text("surrogateescape")
        return response.with_text(new) if text and (new := self._body(text)) != text else response

    def as_recorded(self, request: Request) -> Request:
        if not self._recorded:
            return request
        headers = tuple((name, self.in_text(value)) for name, value in request.headers)
        request = replace(request, target=self.in_text(request.target), headers=headers)
        text = request.body.decode("latin-1")  # a multipart body may be partly binary
        return request.with_body(self.in_text(text).encode("latin-1"))

    def in_text(self, text: str) -> str:
        """With the recording's expiries in place of those that the agent was given."""
        return _MOVABLE.sub(self._moved_back, text) if self._recorded else text

    def _moved_back(self, found: re.Match[str]) -> str:
        if (text := found[0]) not in self._recorded:
            return text
        before = unquote(found.string[max(found.start() - 60, 0) : found.start()])
        name = _NAME_BEFORE.search(before.replace("u0026", "&"))
        is_named = name and (snake(name[1]), text) in self._after_name
        return self._recorded[text] if is_named or text in self._anywhere else text

    def _header(self, name: str, value: str) -> str:
        if name.lower() == "set-cookie":
            return _COOKIE_EXPIRY.sub(lambda found: found[1] + self._cookie(found[2]), value)
        return apply_edits(value, self._tokens_and_links(value))

    def _cookie(self, expiry: str) -> str:
        moment = moment_of(expiry)
        lives = moment and self._then is not None and moment.unix_s > self._then
        return self._moved("expires", expiry) if lives else expiry

    def _body(self, text: str) -> str:
        for token in jwt.PATTERN.findall(text):  # an id token may stand before its access token
            self._token(token)
        edits = list(self._tokens_and_links(text))
        for record in records_of(text):
            times = list(credential_times(record, self._is_login, self._authenticates))
            for value in record.values:
                span = value.start, value.start + len(value.text)
                if value in times or _is_expiry_of_link(value, record.values):
                    edits.append((*span, partial(self._credential_time, snake(value.name))))
                elif value.text.startswith(("{", "[")) and '\\"' in value.text:
                    edits.append((*span, self._nested))
        return apply_edits(text, edits)

    def _nested(self, escaped: str) -> str:
        """JSON in a string, as an MCP result has it."""
        with suppress(ValueError):
            text = json.loads(f'"{escaped}"')
            if (new := self._body(text)) != text:
                return json.dumps(new, ensure_ascii=escaped.isascii())[1:-1]
        return escaped

    def _tokens_and_links(self, text: str) -> Iterator[Edit]:
        yield from ((*found.span(), self._token) for found in jwt.PATTERN.finditer(text))
        for name, found in _link_parameters(text):
            if name == "policy":
                yield *found.span(2), self._policy
            elif conventions.LINK_TIMES.fullmatch(name):
                yield *found.span(2), partial(self._moved, name, needs_name=True)

    def _token(self, token: str) -> str:
        if not (jwt.is_forged(token) and (claims := jwt.claims_of(token))):
            return token
        for name in conventions.TIME_CLAIMS:
            if isinstance(old := claims.get(name), int | float) and moment_of(str(old)):
                is_undated = self._then is None and name == "exp"
                claims[name] = jwt.FAR_FUTURE if is_undated else old + self._distance(int(old))
        if claims == jwt.claims_of(token):
            return token
        return self._with_claims(token, claims)

    def _with_claims(self, token: str, claims: dict[str, Any]) -> str:
        if at_hash := self._at_hashes.get(str(claims.get("at_hash"))):
            claims = claims | {"at_hash": at_hash}
        new = jwt.with_claims(token, claims)
        self._at_hashes.update(zip(at_hashes(token), at_hashes(new), strict=True))
        return self._remember(new, token)

    def _policy(self, policy: str) -> str:
        """CloudFront's custom policy is JSON, in a base64 of its own."""

        def moved(found: re.Match[str]) -> str:
            return f"{found[1]}{int(found[2]) + self._distance(int(found[2]))}"

        with suppress(ValueError):
            text = base64.b64decode(policy.translate(_FROM_CLOUDFRONT), validate=True).decode()
            new = base64.b64encode(_POLICY_TIME.sub(moved, text).encode()).decode()
            return self._remember(new.translate(_TO_CLOUDFRONT), policy)
        return policy

    def _credential_time(self, name: str, text: str) -> str:
        if text in self._asked:  # the agent chose it
            return text
        is_expiry = conventions.EXPIRY_FIELDS.fullmatch(name)
        if self._then is None and is_expiry and (moment := moment_of(text)):
            return self._moved(name, text, by_s=max(jwt.FAR_FUTURE - moment.unix_s, 0))
        return self._moved(name, text, needs_name=not is_expiry)

    def _distance(self, unix_s: int) -> int:
        is_fixed = self._then is None or abs(unix_s - self._then) > _NEVER_S
        return 0 if is_fixed else self._now - (self._then or 0)

    def _moved(self, name: str, text: str, *, by_s: int = 0, needs_name: bool = False) -> str:
        if not (moment := moment_of(text)) or not (by_s := by_s or self._distance(moment.unix_s)):
            return text
        # Two recorded times must not become one, or neither could be moved back.
        for nudge in range(_MOST_NUDGES):
            new = moment.spell(moment.unix_s + by_s + nudge * moment.step_s)
            if self._recorded.get(new, text) == text:
                break
        for respell in (str, unquote, partial(quote, safe="")):  # as a client may send it back
            self._remember(respell(new), respell(text), name * (needs_name or moment.step_s > 1))
        return new

    def _remember(self, new: str, recorded: str, name: str = "") -> str:
        if new != recorded:
            self._recorded[new] = recorded
            if name:
                self._after_name.add((name, new))
            else:
                self._anywhere.add(new)
        return new


def _link_parameters(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Those of each link that has a signature."""
    for query in _QUERY.finditer(text):
        named = [(snake(found[1]), found) for found in _PARAMETER.finditer(text, *query.span())]
        if any(conventions.LINK_SIGNATURES.fullmatch(name) for name, _ in named):
            yield from named


def _is_expiry_of_link(value: Value, siblings: list[Value]) -> bool:
    """Whether it repeats when a signed link beside it ends. A booking's own expiry does not."""
    if not (
        conventions.EXPIRY_FIELDS.fullmatch(snake(value.name)) and (at := moment_of(value.text))
    ):
        return False
    for sibling in siblings:
        link = {name: found[2] for name, found in _link_parameters(sibling.text)}
        lifetime = link.get("x_amz_expires") or link.get("x_goog_expires") or ""
        lifetime_s = int(lifetime) if lifetime.isdecimal() and len(lifetime) < 10 else 0
        times = (moment_of(v) for name, v in link.items() if conventions.LINK_TIMES.fullmatch(name))
        if any(time and abs(time.unix_s + lifetime_s - at.unix_s) <= _SAME_S for time in times):
            return True
    return False
