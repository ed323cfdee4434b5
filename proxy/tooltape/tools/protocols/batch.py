from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from tooltape.tools.call import ToolCall
from tooltape.tools.commits import any_committed
from tooltape.tools.field_paths import without
from tooltape.wire.message import Ending, Response, json_response


@dataclass(kw_only=True)
class Batch(ToolCall):
    """Several calls in one request. It is one step, and a write if any member is."""

    members: Sequence[ToolCall]

    @classmethod
    def of(cls, members: Sequence[ToolCall]) -> Self:
        calls = [member for member in members if member.type == "tool_call"]
        return cls(
            request=members[0].request,
            name="+".join(dict.fromkeys(member.name for member in calls or members)),
            arguments={"calls": [{"tool": m.name, "arguments": m.arguments} for m in members]},
            effect="write" if any(member.effect == "write" for member in members) else "read",
            address=(*members[0].address[:3], [member.address for member in members]),
            type="tool_call" if calls else "housekeeping",
            declared=all(member.declared for member in members),
            members=members,
        )

    @cached_property
    def counted(self) -> dict[str, Any]:
        """A miss prints a member's field as `calls[1].note`, so `ignore` may name it so."""
        calls = []
        for place, member in enumerate(self.members):
            starts = f"calls[{place}].", "calls[*]."
            paths = [p.partition(".")[2] for p in member.tool.ignore if p.startswith(starts)]
            calls.append(without(member.counted, paths))
        return {"calls": calls}

    @property
    def askers(self) -> Sequence[ToolCall]:
        """The members that are owed an answer."""
        return self.members

    def in_order(self, response: Response) -> list[Any]:
        """The JSON answers, in the order of `askers`."""
        body = response.json()
        return body if isinstance(body, list) else []

    def _answers(self, response: Response) -> list[tuple[ToolCall, Response]]:
        """Each member with its own answer; nothing if the batch was not answered as one."""
        answers = [json_response(response.status, value) for value in self.in_order(response)]
        askers = self.askers
        return list(zip(askers, answers, strict=True)) if len(answers) == len(askers) else []

    def _joined(self, answers: Sequence[Response]) -> Response:
        return answers[0].with_json([answer.json() for answer in answers if answer.body])

    def result(self, response: Response) -> Any:
        return [m.result(part) for m, part in self._answers(response)] or super().result(response)

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        edited = [member.edit_result(part, edit) for member, part in self._answers(response)]
        if not edited:
            return response
        return response.with_header("Content-Type", "application/json").with_body(
            self._joined(edited).body
        )

    def succeeded(self, response: Response) -> bool:
        answers = self._answers(response) or [(member, response) for member in self.members]
        return all(member.succeeded(part) for member, part in answers)

    def committed(self, response: Response | None, ending: Ending) -> bool | None:
        answers: Sequence[tuple[ToolCall, Response | None]] = (
            self._answers(response) if response else []
        ) or [(member, response) for member in self.members]
        return any_committed(
            member.committed(part, ending)
            for member, part in answers
            if member.effect == self.effect
        )

    def has_answer(self, response: Response) -> bool:
        return bool(self._answers(response))

    def default_answer(self) -> Response | None:
        answers = [answer for member in self.members if (answer := member.default_answer())]
        if len(answers) < len(self.members):
            return None
        replies = [answer for answer in answers if answer.body]
        return self._joined(replies) if replies else answers[0]

    def answer_with(self, result: Any) -> Response:
        """A list gives each member its own result."""
        askers = self.askers or self.members
        fits = isinstance(result, list) and len(result) == len(askers)
        results = result if fits else [result] * len(askers)
        return self._joined([m.answer_with(r) for m, r in zip(askers, results, strict=True)])

    def tool_error(self, message: str) -> Response:
        return self._joined([member.tool_error(message) for member in self.askers or self.members])

    def http_error(self, status: int, message: str) -> Response:
        return self._joined([m.http_error(status, message) for m in self.askers or self.members])

    def miss(self, reason: str) -> Response:
        return self._joined([member.miss(reason) for member in self.askers or self.members])
