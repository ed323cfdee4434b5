"""A LangGraph support agent for the example shop. It knows nothing of tooltape.

The instruction comes on stdin, and the answer goes to stdout.

  OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL   the model; by default examples/scripted_model.py
  SHOP_URL, SHOP_TOKEN                            the shop
"""

import os
import sys
from typing import Any

import httpx
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SYSTEM_PROMPT = (
    "You are a shop's support agent. Amounts are in cents. Read an order before you refund it, "
    "and again afterwards. Never refund twice."
)

shop = httpx.Client(
    base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
    headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
    timeout=15,
)


@tool
def get_order(order_id: int) -> str:
    """Read an order."""
    return shop.get(f"/orders/{order_id}").raise_for_status().text


@tool
def get_customer(customer_id: int) -> str:
    """Read a customer."""
    return shop.get(f"/customers/{customer_id}").raise_for_status().text


@tool
def refund(order_id: int, amount: int) -> str:
    """Pay an amount back."""
    response = shop.post("/refunds", json={"order_id": order_id, "amount": amount})
    return response.raise_for_status().text


def build_graph() -> Any:
    tools = [get_order, get_customer, refund]
    model = ChatOpenAI(
        model=os.environ.get("OPENAI_MODEL", "scripted"),
        base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8444/v1"),
        api_key=os.environ.get("OPENAI_API_KEY") or "none",
    ).bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=(httpx.HTTPError,)))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile()


if __name__ == "__main__":
    opening = [("system", SYSTEM_PROMPT), ("user", sys.stdin.read().strip())]
    final = build_graph().invoke({"messages": opening}, {"recursion_limit": 25})
    print(final["messages"][-1].text)
