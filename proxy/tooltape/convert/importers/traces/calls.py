"""A tool call as a trace tells it, from its spans and from the model's messages."""

import re
from dataclasses import dataclass
from typing import Any

from tooltape.convert.importers.traces import attributes
from tooltape.convert.importers.traces.spans import Raised, Span
from tooltape.convert.importers.traces.values import ABSENT, as_text, decode, flaw_of

_TYPE = r"[\w.]*(?:Error|Exception|Timeout)"
_NAMED_ERROR = re.compile(rf"({_TYPE})(?:: (.*)|\((['\"]?)(.*?)\3\)\s*\Z|\s*\Z)", re.S)
_END_OF_TRACEBACK = re.compile(rf"^{_TYPE}(?:: |\s*\Z)", re.M)
_STACK = re.compile(r"(?<=\S)\s*+Traceback \(most recent call last\)|\n +at \S")
_TIMEOUT = re.compile(
    r"timed[ _-]?out|timeout(error|exception)|(read|connect|request|gateway) ?timeout"
    r"|deadline.?exceeded|^timeout\W*$|timeout (after|of|exceeded|while)|cancell?ederror",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(eq=False, kw_only=True)
class SightedCall:
    """One tool call, with all that is known of it so far."""

    id: str
    name: str
    arguments: Any = ABSENT
    result: Any = ABSENT
    error: Raised | None = None
    span: Span | None = None
    time: float | None = None
    """When its span began, or else when a model asked for it."""
    is_history: bool = False
    """Whether it was first seen in a prompt, and so was made before `time`."""
    is_answered: bool = False
    """Whether a model was given its result."""
    arguments_at_limit: bool = False
    result_at_limit: bool = False

    @property
    def arguments_flaw(self) -> str:
        flaw = "cut short" if self.arguments_at_limit else flaw_of(self.arguments)
        return flaw or ("" if isinstance(self.arguments, dict) else "given without names")

    @property
    def result_flaw(self) -> str:
        return "cut short" if self.result_at_limit else flaw_of(self.result)

    @property
    def raised(self) -> Raised | None:
        """With the type taken from the text, where a trace has only text."""
        if not self.error:
            return None
        text = self.error.message or ("" if self.result is ABSENT else as_text(self.result))
        text = _STACK.split(text.strip(), maxsplit=1)[0]
        end = _END_OF_TRACEBACK.search(text) if text.startswith("Traceback") else None
        if named := _NAMED_ERROR.match(text, end.start() if end else 0):
            return Raised(self.error.exception or named[1], named[2] or named[4] or "")
        return Raised(self.error.exception or "Exception", text)

    @property
    def timed_out(self) -> bool:
        raised = self.raised
        if not raised:
            return False
        return "timeout" in raised.exception.lower() or bool(
            _TIMEOUT.search(f"{raised.exception}\n{raised.message}")
        )

    def note_limit(self, limit: int | None) -> None:
        """`limit` is the length at which the trace's producer cut its attributes."""
        self.arguments_at_limit = isinstance(self.arguments, str) and len(self.arguments) == limit
        self.result_at_limit = isinstance(self.result, str) and len(self.result) == limit

    def fill_from(self, other: "SightedCall") -> None:
        """Take what another sight of the same call shows better."""
        self.id = self.id or other.id
        if other.arguments is not ABSENT and self._has_worse_arguments(other):
            self.arguments, self.arguments_at_limit = other.arguments, other.arguments_at_limit
        if other.result is not ABSENT and self._has_worse_result(other):
            self.result, self.result_at_limit = other.result, other.result_at_limit
        if other.error and not (self.error and (self.error.exception or self.error.message)):
            self.error = other.error
        self.is_answered = self.is_answered or other.is_answered

    def _has_worse_arguments(self, other: "SightedCall") -> bool:
        if other.arguments_flaw:
            return self.arguments is ABSENT
        # No name in common: the span has them in an envelope, such as `input`.
        return bool(self.arguments_flaw) or bool(
            other.arguments and not other.arguments.keys() & self.arguments.keys()
        )

    def _has_worse_result(self, other: "SightedCall") -> bool:
        if self.result is ABSENT or (self.result_flaw and not other.result_flaw):
            return True
        if not isinstance(self.result, str):
            return False
        start, whole = self.result.rstrip(".…"), as_text(other.result)
        return len(whole) > len(self.result) >= 32 and whole.startswith(start)


def call_in(span: Span, limit: int | None) -> SightedCall:
    arguments, (result, failed) = attributes.arguments_of(span), attributes.result_of(span)
    match arguments:
        case {"input": str(text), **others} if not others and isinstance(decode(text), dict):
            arguments = decode(text)
    call = SightedCall(
        id=attributes.call_id(span),
        name=attributes.tool_name(span),
        arguments=arguments,
        result=result,
        error=attributes.error_of(span) or (Raised() if failed else None),
        span=span,
        time=span.start,
    )
    call.note_limit(limit)
    return call
