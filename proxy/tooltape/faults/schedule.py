"""Decides which call gets which fault, the same way for the same seed."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from tooltape.faults.rule import Rule
from tooltape.tools.call import ToolCall


class Schedule:
    def __init__(self, rules: Sequence[Rule], seed: int) -> None:
        self._rules = rules
        self._seed = seed
        self._calls: Counter[str] = Counter()

    def pick(self, call: ToolCall, attempt: int) -> tuple[Rule, Random] | None:
        """The first rule that fires, with its source of chance."""
        self._calls[call.name] += 1
        for position, rule in enumerate(self._rules):
            if rule.selects(call, self._calls[call.name], attempt):
                # No shared generator: other calls must not move this one's draw.
                random = Random(f"{self._seed}/{position}/{call.key.hex()}/{attempt}")
                if random.random() < rule.rate:
                    return rule, random
        return None
