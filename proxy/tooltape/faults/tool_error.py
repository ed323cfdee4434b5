from typing import Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import Rule, Scene


class ToolError(Rule):
    """A failure in the protocol's own form: MCP `isError`, GraphQL `errors`, a provider's body."""

    replaces_answer = True

    fault: Literal["tool_error"]
    message: str = "The tool failed to complete the request."
    """What the error says."""

    def deliver(self, scene: Scene, true: Delivery) -> Delivery:
        return Delivery(response=scene.call.tool_error(self.message))
