"""One conversation from many prompts, each of which repeats those before it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tooltape.convert.importers.traces.calls import SightedCall
from tooltape.convert.importers.traces.messages import AskedCall, Item, Said, ToolReply
from tooltape.convert.importers.traces.spans import Raised
from tooltape.convert.importers.traces.values import ABSENT


@dataclass(eq=False)
class SightedTurn:
    """One message of the conversation."""

    role: str
    text: str
    time: float | None
    is_cut: bool = False

    def note_limit(self, limit: int | None) -> None:
        self.is_cut = len(self.text) == limit


class MergedConversation:
    """What was said and asked for, once each. Two equal items of one prompt are two."""

    def __init__(self) -> None:
        self.entries: list[SightedTurn | SightedCall] = []
        self.strays: set[tuple[str, str, str]] = set()
        """Results of no known call, and messages of no known role."""
        self._said: Counter[tuple[str, str]] = Counter()
        self._by_name: dict[str, list[SightedCall]] = defaultdict(list)
        self._by_id: dict[str, list[SightedCall]] = defaultdict(list)
        self._repeated: set[SightedCall] = set()
        """The calls that a prompt has shown."""

    def knows(self, call_id: str) -> bool:
        return bool(self._by_id[call_id])

    def add_prompt(self, items: list[Item], time: float | None, *, speaks: bool) -> None:
        """Add what is not yet known. Only the calls count of a model that never `speaks`."""
        said: Counter[tuple[str, str]] = Counter()
        met: set[SightedCall] = set()
        waiting: list[SightedCall] = []
        ids = {item.id for item in items if isinstance(item, AskedCall)}
        for item in items:
            if isinstance(item, Said):
                key = item.role, item.text.strip()
                said[key] += 1
                if speaks and said[key] > self._said[key]:
                    self._say(item, time)
            elif isinstance(item, AskedCall):
                call = self._known(item, met, ids) or self._ask(item, time, is_history=True)
                self._repeated.add(call)
                met.add(call)
                waiting.append(call)
            else:
                self._answer(item, waiting, time)

    def add_completion(self, items: list[Item], time: float | None, *, speaks: bool) -> None:
        """All that a model answers is new, even if it has answered so before."""
        waiting: list[SightedCall] = []
        for item in items:
            if isinstance(item, AskedCall):
                waiting.append(self._ask(item, time, is_history=False))
            elif isinstance(item, ToolReply):
                self._answer(item, waiting, time)
            elif speaks:
                self._say(item, time)

    def _say(self, item: Said, time: float | None) -> None:
        key = item.role, item.text.strip()
        if item.role != "system" or not self._said[key]:
            self._said[key] += 1
            self.entries.append(SightedTurn(item.role, item.text, time))

    def _ask(self, item: AskedCall, time: float | None, *, is_history: bool) -> SightedCall:
        call = SightedCall(
            id=item.id, name=item.name, arguments=item.arguments, time=time, is_history=is_history
        )
        self.entries.append(call)
        self._by_name[item.name].append(call)
        if item.id:
            self._by_id[item.id].append(call)
        return call

    def _known(self, item: AskedCall, met: set[SightedCall], ids: set[str]) -> SightedCall | None:
        same_id = [c for c in self._by_id[item.id] if c not in met and c.name == item.name]
        if same_id:  # some models give every call one id
            return next((c for c in same_id if c.arguments == item.arguments), same_id[0])
        for call in self._by_name[item.name]:
            # A producer may show the call's id in an answer, and the item's id in the prompts.
            is_renamed = call not in self._repeated and call.id not in ids
            may_be = is_renamed or not (call.id and item.id)
            if may_be and call not in met and call.arguments == item.arguments:
                if item.id:
                    self._by_id[item.id].append(call)
                return call
        return None

    def _answer(self, item: ToolReply, waiting: list[SightedCall], time: float | None) -> None:
        fitting = [call for call in waiting if call in self._by_id[item.id]] or [
            call for call in waiting if not (item.id and call.id) and item.name in ("", call.name)
        ]
        if fitting:
            waiting.remove(call := fitting[0])
        elif known := self._by_id[item.id]:
            call = known[-1]
        elif unanswered := [c for c in self._by_name[item.name] if not (c.id and item.id)]:
            call = next((c for c in unanswered if not c.is_answered), unanswered[-1])
        elif item.name and item.id:
            call = self._ask(AskedCall(item.id, item.name, ABSENT), time, is_history=True)
        else:
            self.strays.add((item.id, item.name, repr(item.result)))
            return
        if call.result is ABSENT:
            call.result, call.error = item.result, Raised() if item.failed else None
        call.is_answered = True
