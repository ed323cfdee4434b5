from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from tooltape.config_files import suggest
from tooltape.faults.rule import FaultContext, OtherAnswers, Rule
from tooltape.tools.call import ToolCall
from tooltape.tools.selection import name_fits


class Schedule:
    """Decides which of a run's calls gets which fault, the same way for the same seed."""

    def __init__(self, rules: Sequence[Rule], seed: int) -> None:
        self.rules, self.seed = rules, seed
        self._calls: Counter[str] = Counter()
        self._types: set[str] = set()
        self._memories: list[dict[str, float]] = [{} for _ in rules]
        self._fired: set[int] = set()

    def pick(
        self, call: ToolCall, attempt: int, others: OtherAnswers, now_s: float
    ) -> tuple[Rule, FaultContext] | None:
        """The first rule that fires."""
        self._calls[call.name] += 1
        self._types.add(call.type)
        for position, rule in enumerate(self.rules):
            if rule.selects(call, self._calls[call.name], attempt):
                # No shared generator: other calls must not move this one's draw.
                random = Random(f"{self.seed}/{position}/{call.key.hex()}/{attempt}")
                context = FaultContext(call, others, random, now_s, self._memories[position])
                if random.random() < rule.rate and rule.fires(context):
                    return rule, context
        return None

    def may_break_schema(self, tool: str) -> bool:
        return any(r.breaks_schema and (not r.tool or name_fits(tool, r.tool)) for r in self.rules)

    def count(self, rule: Rule) -> None:
        """Note that a rule's fault was really delivered."""
        self._fired.add(id(rule))

    def idle_rules(self, known_tools: Iterable[str]) -> Iterator[str]:
        """A sentence for each rule that names no known tool, or that never fired."""
        known = sorted({*known_tools, *self._calls, *self._types})
        for number, rule in enumerate(self.rules, 1):
            unknown = [p for p in rule.tool if not any(name_fits(name, [p]) for name in known)]
            for name in unknown:
                advice = f"; {suggest(name, known)}" if known else ""
                yield f"fault rule {number} ({rule.fault}) names no known tool '{name}'{advice}"
            if not unknown and id(rule) not in self._fired:
                yield f"fault rule {number} ({rule.fault}) never fired"
