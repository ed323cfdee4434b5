from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from tooltape.sanitize.callers import caller_of
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.final_scrubber import FinalScrubber
from tooltape.sanitize.formats.graphql import answer_to
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.redactor import Redactor
from tooltape.sanitize.restorer import Restorer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire.limits import TooDeepError
from tooltape.wire.message import Exchange, Request, Response

T = TypeVar("T")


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
        self.settings, self.stand_ins, self.secrets = settings, stand_ins, secrets
        self._redactor = Redactor(settings, stand_ins, secrets)

    @property
    def uninspected(self) -> int:
        """How many binary bodies have passed unread."""
        return self._redactor.uninspected.count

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

    def data(self, value: Any) -> Clean[Any]:
        """Sanitize text or parsed JSON that is no part of a message."""
        self._redactor.turn_to(from_agent=True)
        return self._thoroughly(lambda: self._redactor.document(NOWHERE, value))

    def each(self, fields: dict[str, Any], spared: Container[str]) -> Clean[dict[str, Any]]:
        """Each value on its own, for settings: a key such as `max_tokens` says nothing of data."""
        return Clean({k: v if k in spared else self.data(v).value for k, v in fields.items()})

    def restore(self, response: Response) -> Response:
        """An answer for the agent's eyes only, with the originals that it has sent put back."""
        originals = self.stand_ins.originals
        return Restorer(originals).message(response) if originals else response

    def final_scrubber(self) -> FinalScrubber:
        """What removes this run's values from things sanitized before they were known."""
        return FinalScrubber(self.settings.rules(), self.stand_ins)

    def _request(self, request: Request) -> Request:
        self._redactor.turn_to(from_agent=True, request=request)
        clean = self._redactor.request(request)
        caller = request.caller or caller_of(request, clean, self.stand_ins)
        return replace(clean, caller=caller) if caller else clean

    def _response(self, response: Response, to: Request) -> Response:
        self._redactor.turn_to(from_agent=False)
        return self._redactor.message(response, answer_to(to))

    def _thoroughly(self, sanitize: Callable[[], T]) -> Clean[T]:
        """Go over it again if it taught a value, which may also stand earlier in its text."""
        known, uninspected = len(self.stand_ins.learned.by_hash), self.uninspected
        try:
            result = sanitize()
        except RecursionError:  # so far past the limit that the parser gave up first
            raise TooDeepError from None
        if len(self.stand_ins.learned.by_hash) > known:
            self._redactor.uninspected.count = uninspected
            result = sanitize()
        return Clean(result)
