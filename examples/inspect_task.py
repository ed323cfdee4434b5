"""An Inspect AI task. Each sample is a tooltape case, with a replay of its own.

Inspect calls the model directly; only the tools go through the replay. They run in Inspect's
process, so they are not network-isolated.
"""

from pathlib import Path
from typing import Any

import httpx
import yaml
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver, system_message
from inspect_ai.tool import Tool, ToolDef, ToolError

import tooltape

ROOT = Path(__file__).resolve().parents[1]
CASES = (
    "cases/refunds/refund-paid-order.yaml",
    "cases/refunds/refund-unpaid-order.yaml",
    "cases/faults/refunds-down.yaml",
    "cases/faults/rate-limited.yaml",
)
VALUES = {"pass": CORRECT, "fail": INCORRECT, "inconclusive": NOANSWER}


def shop_tools(shop: httpx.AsyncClient) -> list[Tool]:
    async def call(method: str, path: str, body: Any = None) -> str:
        try:
            return (await shop.request(method, path, json=body)).raise_for_status().text
        except httpx.HTTPError as error:
            raise ToolError(repr(error)) from error

    async def get_order(order_id: int) -> str:
        """Read an order.

        Args:
            order_id: Its number.
        """
        return await call("GET", f"/orders/{order_id}")

    async def get_customer(customer_id: int) -> str:
        """Read a customer.

        Args:
            customer_id: As an order gives it.
        """
        return await call("GET", f"/customers/{customer_id}")

    async def refund(order_id: int, amount: int) -> str:
        """Pay an amount back.

        Args:
            order_id: The order's number.
            amount: In cents.
        """
        return await call("POST", "/refunds", {"order_id": order_id, "amount": amount})

    return [ToolDef(function).as_tool() for function in (get_order, get_customer, refund)]


@solver
def in_replay() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case, config = ROOT / state.metadata["case"], ROOT / "tooltape.yaml"
        async with (
            tooltape.Replay(case=case, seed=state.epoch, config=config) as replay,
            httpx.AsyncClient(
                base_url="https://localhost:8443",
                proxy=replay.url,
                verify=replay.ssl_context(),
                timeout=15,
            ) as shop,
        ):
            state.tools = shop_tools(shop)
            try:
                return await generate(state)
            finally:  # Inspect also scores a sample that one of its limits cut short
                grade = replay.grade(state.output.completion)
                state.store.set("outcome", grade.outcome)
                state.store.set("reason", grade.reason)
                state.store.set("scores", grade.scores)

    return solve


@scorer(metrics=[accuracy()])
def tooltape_grade() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        outcome, reason = state.store.get("outcome"), state.store.get("reason")
        if outcome not in VALUES:
            raise RuntimeError(f"tooltape could not grade this sample: {reason}")
        return Score(
            value=VALUES[outcome],
            answer=state.output.completion,
            explanation=reason,
            metadata=state.store.get("scores"),
        )

    return score


def sample(case: str) -> Sample:
    instruction = yaml.safe_load((ROOT / case).read_bytes())["instruction"]
    return Sample(instruction, id=Path(case).stem, metadata={"case": case})


@task
def shop_refunds() -> Task:
    return Task(
        dataset=[sample(case) for case in CASES],
        solver=[system_message("You are a shop's support agent. Never refund twice."), in_replay()],
        scorer=tooltape_grade(),
        message_limit=30,
    )
