from typing import Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule


class ToolError(Rule):
    """A failure in the protocol's own form: MCP `isError`, GraphQL `errors`, a provider's body."""

    replaces_answer = True

    fault: Literal["tool_error"]
    message: str = "The tool failed to complete the request."
    """What the error says."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return Delivery(response=context.call.tool_error(self.message))
