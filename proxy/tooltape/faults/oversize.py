from copy import deepcopy
from typing import Annotated, Any, Literal

from pydantic import Field

from tooltape.faults.delivery import Delivery
from tooltape.faults.prose import with_added_text
from tooltape.faults.rule import FaultContext, Rule, with_result
from tooltape.wire import jsontext

_FILLER = "and so on "


class Oversize(Rule):
    """A result too large for a model's context: its longest list repeats, or its text grows."""

    needs_a_field = True

    fault: Literal["oversize"]
    bytes: Annotated[int, Field(gt=0, le=32 * 2**20)] = 2**20
    """The least size of the result."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        if true.response and true.response.is_event_stream and context.call.protocol == "rest":
            copies = self.bytes // max(len(true.response.body), 1) + 1
            return Delivery(response=true.response.with_body(true.response.body * copies))
        return with_result(context.call, true, self._grown)

    def _grown(self, result: Any) -> Any:
        result = deepcopy(result)
        items = max(_lists(result), key=len, default=[])
        if not items:
            return with_added_text(result, _FILLER * (self.bytes // len(_FILLER) + 1))
        items *= self.bytes // (len(jsontext.dump(items)) - 1) + 1
        return result


def _lists(value: Any) -> list[list[Any]]:
    if isinstance(value, dict):
        return [found for item in value.values() for found in _lists(item)]
    return [value] if isinstance(value, list) else []
