"""The customer's side of one conversation."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from functools import partial
from threading import Thread
from typing import TypeVar

from tooltape.evals.context import PreparedCase
from tooltape.evals.customer import prompt
from tooltape.evals.customer.record import ConversationTurn, CustomerEnding, CustomerResult
from tooltape.evals.grading.grade import GraderError
from tooltape.sanitize.clean import Clean
from tooltape.session.replay import ReplaySession
from tooltape.tools.prices import Usage, listed_cost, own_price
from tooltape.wire.fields import PLACEHOLDER

T = TypeVar("T")
_KEPT_END = 10_000


class CustomerPlayer:
    """Gives a trial's messages: the case's scripted ones, and then those of its `user`."""

    def __init__(self, prepared: PreparedCase, session: ReplaySession, answers: Sequence[str]):
        """`answers` grows as the agent gives them. It is all that the customer sees."""
        self._prepared, self._session, self._answers = prepared, session, answers
        self._said: list[str] = []
        self._usage: list[Usage] = []
        self._cost_usd: float | None = None
        self._ended: CustomerEnding = "agent_failed"  # unless `messages` reaches its end
        self._problem: str | None = None
        self.waited_s = 0.0
        """For the customer's model. This time is not the agent's."""

    async def messages(self) -> AsyncIterator[str]:
        case, project = self._prepared.case, self._prepared.context.settings
        if (customer := self._prepared.sanitized.value.user) is None:
            for message in case.instructions:
                yield message
            return
        self._settings = customer.played_by(project.user, project.judge)
        for message in filter(None, case.instructions):
            self._said.append(message)
            yield message
        while len(self._said) < customer.max_turns:
            told, start = prompt.messages(customer, self.turns().value), time.monotonic()
            try:
                utterance = await _in_own_thread(partial(self._ask, told))
            except GraderError as error:
                self._ended, self._problem = "error", str(error)
                return
            finally:
                self.waited_s += time.monotonic() - start
            if utterance.text:
                self._said.append(utterance.text)
                self._session.run.bindings.note_surroundings([utterance.text])
                yield utterance.text
            if utterance.is_last:
                self._ended = "done"
                return
        self._ended = "max_turns"

    def turns(self) -> Clean[list[ConversationTurn]]:
        """Sanitized anew each time, since a later call may show that a word is a name."""
        texts = [text for pair in zip(self._said, self._answers, strict=False) for text in pair]
        clean = self._session.sanitizer.data(list(map(self._session.expiries.in_text, texts)))
        return clean.map(
            lambda texts: list(map(ConversationTurn, texts[::2], map(_shortened, texts[1::2])))
        )

    def result(self) -> CustomerResult | None:
        if self._prepared.case.user is None:
            return None
        return CustomerResult(
            model=self._settings.model,
            ended=self._ended,
            turns=len(self._said),
            problem=self._problem,
            tokens=sum(usage.input + usage.output for usage in self._usage) or None,
            cost_usd=self._cost_usd,
        )

    def _ask(self, told: list[dict[str, str]]) -> prompt.Utterance:
        from tooltape.evals.grading.judge.client import Role, chat  # most evals need no HTTP client

        role = Role("the customer", "had nothing to say", "run the eval again later")
        read = partial(prompt.read_utterance, is_opening=not self._said)
        try:
            utterance = chat(self._settings, role, told, read, self._usage.append)
        finally:
            self._cost_usd = self._cost()
        if key := self._settings.key():
            return utterance._replace(text=utterance.text.replace(key, PLACEHOLDER))
        return utterance

    def _cost(self) -> float | None:
        model, url = self._settings.model, self._settings.url
        price = own_price(self._prepared.context.settings.prices, model)
        costs = [
            price.of(usage) if price else listed_cost(usage, model, url, None, None)
            for usage in self._usage
        ]
        return sum(filter(None, costs), 0.0) if costs and None not in costs else None


def _shortened(answer: str) -> str:
    if len(answer) <= 2 * _KEPT_END:
        return answer.rstrip("\n")
    return f"{answer[:_KEPT_END]}\n[cut]\n{answer[-_KEPT_END:]}"


async def _in_own_thread(work: Callable[[], T]) -> T:
    """In the loop's small pool, slow calls would hold up other trials, and Ctrl-C."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
