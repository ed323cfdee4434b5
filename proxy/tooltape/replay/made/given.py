import re

from tooltape.replay.made.forms import TIME, lead_of, leads_in
from tooltape.wire.message import Request, Response

_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?![\dT]| \d\d:)")


def text_of(request: Request) -> str:
    return f"{request.target} {request.text() or ''}"


class GivenValues:
    """The ids, times and dates that an agent has been told, and so has not made up."""

    def __init__(self) -> None:
        self._leads: set[str] = set()
        self._moments: set[str] = set()

    def add_ids(self, text: str) -> None:
        self._leads |= leads_in(text)

    def add_answer(self, answer: Response, to: Request) -> None:
        """An id that it only echoes is not given by that."""
        text, headers = answer.text() or "", " ".join(value for _, value in answer.headers)
        self._leads |= leads_in(f"{text} {headers}") - leads_in(text_of(to))
        self._moments.update(TIME.findall(text), _DAY.findall(text))

    def has_id(self, random_id: str) -> bool:
        return lead_of(random_id) in self._leads

    def has_moment(self, text: str) -> bool:
        return text in self._moments
