from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from tooltape.sanitize.callers import caller_of
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.derived.digests import digests_in
from tooltape.sanitize.final_scrubber import FinalScrubber
from tooltape.sanitize.formats.graphql import answer_to
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.redactor import Redactor
from tooltape.sanitize.restorer import Restorer, Windows
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.limits import TooDeepError
from tooltape.wire.message import Exchange, Headers, Request, Response
from tooltape.wire.wholes import Whole

T = TypeVar("T")


def _has_digest(response: Response) -> bool:
    texts = (response.body.decode("latin-1"), *(value for _, value in response.headers))
    return any(any(digests_in("", text)) for text in texts)


class Sanitizer:
    """Makes Clean values of all that one run sends and gets. It learns as it goes."""

    def __init__(
        self,
        settings: SanitizeSettings,
        stand_ins: StandIns,
        secrets: Sequence[str] = (),
        predates_marks: Callable[[Request], bool] | None = None,
    ) -> None:
        """`secrets` are values to remove wherever they stand, such as the environment's.

        `predates_marks` tells the requests that must go unmarked, as their recordings are.
        """
        self._predates_marks = predates_marks
        self._has_changed_body, self._windows = False, Windows()
        self.settings, self.stand_ins, self.secrets = settings, stand_ins, secrets
        self._redactor = Redactor(settings, stand_ins, secrets)

    @property
    def uninspected(self) -> int:
        """How many bodies and values have passed unread."""
        return self._redactor.uninspected.count

    @property
    def unread(self) -> Counter[str]:
        """The same, by reason."""
        return self._redactor.uninspected.reasons

    def range_of(self, whole: Whole, exchange: Exchange) -> Clean[Exchange]:
        """An exchange that fetched a piece of a file, which is sanitized as one."""
        return Clean(whole.edit(exchange, lambda each: self.exchange(each).value))

    def exchange(self, exchange: Exchange) -> Clean[Exchange]:
        return self._thoroughly(
            lambda: replace(
                exchange,
                request=self._request(exchange.request),
                response=exchange.response and self._response(exchange.response, exchange.request),
            )
        )

    def request(self, request: Request) -> Clean[Request]:
        clean = self._thoroughly(lambda: self._request(request))
        if clean.value.caller and self._predates_marks and self._predates_marks(clean.value):
            return Clean(replace(clean.value, caller=()))
        return clean

    def response(self, response: Response, to: Request) -> Clean[Response]:
        return self._thoroughly(lambda: self._response(response, to))

    def data(self, value: Any, *, is_said: bool = True) -> Clean[Any]:
        """Text or parsed JSON that is no part of a message. See `forbidden` for `is_said`."""
        self._redactor.turn_to(from_agent=True, is_said=is_said)
        return self._thoroughly(lambda: self._redactor.document(NOWHERE, value))

    def spellings(self, phrase: str) -> list[str]:
        """For a check to look for: a known `Ana` is replaced in prose, but `ana` is not."""
        return [phrase, self.data(phrase.title()).value]

    def each(self, fields: dict[str, Any], spared: Container[str]) -> Clean[dict[str, Any]]:
        """Each value on its own, for settings: a key such as `max_tokens` says nothing of data."""

        def clean(name: str) -> Any:  # a case's other patterns must agree with requests
            return self.data(fields[name], is_said=name == "answer_should_not_include").value

        return Clean({k: v if k in spared else clean(k) for k, v in fields.items()})

    def headers(self, headers: dict[str, str], *, from_agent: bool) -> Clean[dict[str, str]]:
        """As a trace holds them."""
        self._redactor.turn_to(from_agent=from_agent)
        return self._thoroughly(lambda: dict(self._redactor.headers(tuple(headers.items()))))

    def restore(self, response: Response) -> Response:
        """An answer for the agent's eyes only, with the originals that it has sent put back."""
        originals, restorals = self.stand_ins.originals, self.stand_ins.restorals
        if originals or restorals.by_word or (self._has_changed_body and _has_digest(response)):
            return Restorer(originals, restorals, self._windows).message(response)
        return response

    def final_scrubber(self) -> FinalScrubber:
        """What removes this run's values from things sanitized before they were known."""
        return FinalScrubber(self.settings.rules(), self.stand_ins)

    def _request(self, request: Request) -> Request:
        self._redactor.turn_to(from_agent=True, request=request)
        self.stand_ins.in_request = True
        try:
            if not request.body:
                return self._bodiless(request)
            clean = self._redactor.request(request)
        finally:
            self.stand_ins.in_request = False
        self._has_changed_body |= clean.body != request.body
        caller = request.caller or caller_of(request, clean, self.stand_ins)
        return replace(clean, caller=caller) if caller else clean

    def _bodiless(self, request: Request) -> Request:
        """The commonest call. Its headers are mostly those of the last, and so is its caller."""
        redactor = self._redactor
        headers, caller = redactor.remembered("head", request.headers, self._head, request)
        clean = replace(request, headers=headers, target=redactor.target_of(request))
        if PLACEHOLDER in clean.target:
            caller = caller_of(request, clean, self.stand_ins)
        return replace(clean, caller=caller) if caller and not request.caller else clean

    def _head(self, request: Request) -> tuple[Headers, Headers]:
        """The headers, and the marks of the credentials in them."""
        clean = replace(self._redactor.message(request), target="/")
        return clean.headers, caller_of(request, clean, self.stand_ins)

    def _response(self, response: Response, to: Request) -> Response:
        self._redactor.turn_to(from_agent=False)
        return self._redactor.message(response, answer_to(to))

    def _thoroughly(self, sanitize: Callable[[], T]) -> Clean[T]:
        """Go over it again if it taught a value, which may also stand earlier in its text."""
        stand_ins, uninspected = self.stand_ins, self._redactor.uninspected.count
        known, renewed = len(stand_ins.learned.by_hash), stand_ins.renewals.count
        stand_ins.reading += 1
        try:
            result = sanitize()
        except RecursionError:  # so far past the limit that the parser gave up first
            raise TooDeepError from None
        if len(stand_ins.learned.by_hash) > known or stand_ins.renewals.count > renewed:

            def again() -> T:
                self._redactor.uninspected.count = uninspected
                return sanitize()

            result = self._redactor.settled(again)
        return Clean(result)
