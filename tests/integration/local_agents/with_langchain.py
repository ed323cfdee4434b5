import asyncio
import sys
from typing import Annotated

import shop
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt

import tooltape


@tool
def refund(order_id: int, runtime: ToolRuntime, config: RunnableConfig, note: str = ""):
    """Refund an order."""
    return shop.refunded(order_id)


class GetOrder(BaseTool):
    name: str = "get_order"
    description: str = "Read an order."
    response_format: str = "content_and_artifact"

    def _run(self, order_id: int, run_manager=None):
        return shop.ran("get_order", ("found", shop.order(order_id)))


def cancel(order_id: int, state: Annotated[dict, InjectedState]) -> str:
    """Cancel an order."""
    raise ToolException(shop.ran("cancel", "it has shipped"))


@tool
def confirm(order_id: int, call_id: Annotated[str, InjectedToolCallId]) -> Command:
    """Ask a person."""
    said = interrupt({"order": shop.ran("confirm", order_id)})
    return Command(update={"messages": [ToolMessage(f"said {said}", tool_call_id=call_id)]})


@tool
@tooltape.tool(effect="read")
def both(order_id: int) -> shop.Order:
    """Has the decorator too."""
    return shop.ran("both", shop.order(order_id))


@tool
def undeclared(order_id: int) -> str:
    """Is not declared."""
    return shop.ran("undeclared", "ok")


@wrap_tool_call
async def tell_the_model(request, handler):
    try:
        return await handler(request)
    except OSError as error:
        return ToolMessage(f"An error occurred: {error}", tool_call_id=request.tool_call["id"])


async def main(instruction):
    async def cancel_async(order_id: int, state: Annotated[dict, InjectedState]) -> str:
        return cancel(order_id, state)

    cancelling = StructuredTool.from_function(cancel, cancel_async, handle_tool_error=True)
    agent = create_agent(
        ChatOpenAI(model="scripted", **shop.MODEL),
        [refund, GetOrder(), cancelling, confirm, both, undeclared],
        middleware=[tell_the_model],
        checkpointer=InMemorySaver(),
    )
    thread = {"configurable": {"thread_id": "1"}}
    state = await agent.ainvoke({"messages": [("user", instruction)]}, thread)
    while asked := state.get("__interrupt__"):
        print(asked[0].value)
        state = await agent.ainvoke(Command(resume="yes"), thread)
    print([m.artifact for m in state["messages"] if getattr(m, "artifact", None)])
    print(state["messages"][-1].content)


asyncio.run(main(sys.stdin.read()))
