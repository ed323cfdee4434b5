import sys

import shop
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import tooltape


def order(order_id: int) -> ToolReturn:
    return ToolReturn(shop.ran("get_order", shop.order(order_id)), content="Mind the total.")


async def cancel(order_id: int) -> str:
    raise ModelRetry(shop.ran("cancel", "it has shipped"))


class Forgiving(FunctionToolset):
    async def call_tool(self, *arguments):
        try:
            return await super().call_tool(*arguments)
        except OSError as error:
            return f"An error occurred: {error}"


def refund(context: RunContext[None], order_id: int, note: str = ""):
    return shop.refunded(order_id)


agent = Agent(
    OpenAIChatModel("scripted", provider=OpenAIProvider(**shop.MODEL)),
    tools=[Tool(cancel)],
    toolsets=[FunctionToolset([order]).prefixed("get"), Forgiving([refund])],
    output_type=[str, DeferredToolRequests],
)


@agent.tool
def confirm(context: RunContext[None], order_id: int) -> str:
    shop.ran("confirm")
    if not context.tool_call_approved:
        raise ApprovalRequired({"order": order_id})
    return "said yes"


@agent.tool_plain
@tooltape.tool(effect="read")
def both(order_id: int) -> shop.Order:
    return shop.ran("both", shop.order(order_id))


@agent.tool_plain
def undeclared(order_id: int) -> str:
    return shop.ran("undeclared", "ok")


result = agent.run_sync(sys.stdin.read())
while isinstance(asked := result.output, DeferredToolRequests):
    print(list(asked.metadata.values()))
    answers = DeferredToolResults(approvals={call.tool_call_id: True for call in asked.approvals})
    result = agent.run_sync(message_history=result.all_messages(), deferred_tool_results=answers)
print(result.output)
