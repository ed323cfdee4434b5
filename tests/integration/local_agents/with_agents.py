import json
import sys

import agents
import shop
from agents import Agent, FunctionTool, RunContextWrapper, Runner, function_tool
from openai import AsyncOpenAI

import tooltape

agents.set_tracing_disabled(True)


@function_tool(strict_mode=False)
def refund(context: RunContextWrapper[None], order_id: int, note: str = ""):
    return shop.refunded(order_id)


async def read_order(context: RunContextWrapper[None], arguments: str) -> shop.Order:
    return shop.ran("get_order", shop.order(json.loads(arguments)["order_id"]))


@function_tool(failure_error_function=lambda _, error: f"sorry: {error!r}")
async def cancel(order_id: int) -> str:
    raise LookupError(shop.ran("cancel", "it has shipped"))


@function_tool(needs_approval=True)
def confirm(order_id: int) -> str:
    return shop.ran("confirm", "said yes")


@function_tool
@tooltape.tool(effect="read")
def both(order_id: int) -> shop.Order:
    return shop.ran("both", shop.order(order_id))


@function_tool
def undeclared(order_id: int) -> str:
    return shop.ran("undeclared", "ok")


schema = {"type": "object", "properties": {"order_id": {"type": "integer"}}}
get_order = FunctionTool("get_order", "Read an order.", schema, read_order, needs_approval=True)
model = agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI(**shop.MODEL))
agent = Agent("shop", model=model, tools=[refund, get_order, cancel, confirm, both, undeclared])
result = Runner.run_sync(agent, sys.stdin.read())
while result.interruptions:
    state = result.to_state()
    state.approve(result.interruptions[0])
    result = Runner.run_sync(agent, state)
print(result.final_output)
