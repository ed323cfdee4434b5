"""Keeps a secret that a case forbids in sight of its checks, which read sanitized text.

With `answer_should_not_include: hunter2`:

    my password is hunter2       stays: the case has it in git already
    my password is hunter2x9     becomes "REDACTED hunter2", so no more is stored than the case has

A request shows only what `must_not_send` names, so that a rightful login still matches its
recording. An API's answer keeps a forbidden secret whole or not at all, since the agent may use it.

A secret of the environment is never shown, and the agent gets a dummy in its place. So if one is
forbidden, they all become "REDACTED from_environment", in the case too; other secrets do not.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from tooltape.wire import jsontext

OF_ENVIRONMENT = "from_environment"

Where = Literal["said", "sent", "received", "header"]


class Forbidden:
    def __init__(self, case: str = "") -> None:
        """`case` opens with a case as JSON, or is any other text."""
        self.where: Where = "said"
        self._sent = self._all = list[str]()
        self._environment: Sequence[str] = ()
        self._case = case
        if case.startswith("{") and ('"must_not_send"' in case or '_not_include"' in case):
            expect = json.JSONDecoder().raw_decode(case)[0].get("expect", {})
            self._sent = list(_phrases(expect, "must_not_send"))
            self._all = [*self._sent, *_phrases(expect, "answer_should_not_include")]

    def know_environment(self, secrets: Sequence[str]) -> None:
        self._environment, folded = secrets, {secret.casefold() for secret in secrets}
        self._sent = [OF_ENVIRONMENT if each in folded else each for each in self._sent]
        self._all = [OF_ENVIRONMENT if each in folded else each for each in self._all]

    def shown(self, secret: str, stand_in: str) -> str:
        if not self._all or self.where == "header":  # no check reads headers
            return stand_in
        folded, is_sent = secret.casefold(), self.where == "sent"
        phrases = self._sent if is_sent else self._all
        if any(each in secret for each in self._environment):
            folded += f" {OF_ENVIRONMENT}"
        found = [phrase for phrase in phrases if phrase in folded]
        is_spelled_so = self.where == "received" or jsontext.dump(secret) in self._case
        if folded in found and is_spelled_so:
            return secret
        if is_sent:
            found = [p for p in found if re.search(rf"(?<![^\W_]){re.escape(p)}(?![^\W_])", folded)]
        return stand_in if self.where == "received" else " ".join([stand_in, *found])


def _phrases(expect: dict[str, Any], check: str) -> Iterator[str]:
    for part in (expect, *expect.get("by_turn", {}).values()):
        yield from (str(phrase).casefold() for phrase in part.get(check, ()))
