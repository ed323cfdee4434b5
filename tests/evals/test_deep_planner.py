"""The planner of deep sweeps, driven by agents that are functions against an API that is one."""

from collections import Counter

import pytest

from tooltape.evals.sweep.faults import EDITS, FaultMenu
from tooltape.evals.sweep.planner import DeepPlanner
from tooltape.evals.sweep.runs import SweptRun
from tooltape.evals.sweep.verdict import Judgement
from tooltape.trace.step import Step

MENU = FaultMenu(hang_s=1)
WRITES = ("refund", "note", "email")
TEN = ("user", "orders", "order", "policy", "refund", "balance", "note", "ticket", "email", "log")
SILENCES = ("hang", "lost", "cut", "504")


class Api:
    """Its answer to a call is (the name of the error, if any; the writes that the call sees)."""

    def __init__(self, faults):
        self.faults = {(fault.tool, fault.call): fault for fault in faults}
        self.steps, self.counts, self.done = [], Counter(), []
        self.memory = Counter()
        """The agent's."""

    def __call__(self, tool):
        self.counts[tool] += 1
        fault = self.faults.get((tool, self.counts[tool]))
        name = fault.fault if fault else None
        error = None if name in EDITS else name
        commits = tool in WRITES and bool(not error or error == "garble" or "commit" in fault.rule)
        self.done += [tool] * commits
        seen = {"stale": self.done[:-1], "empty": []}.get(name, self.done[:])
        step = Step(
            index=len(self.steps),
            type="tool_call",
            tool=tool,
            arguments={},
            result=None if error else {"items": seen, "hostile": name == "inject"},
            started_at="",
            duration_ms=0,
            effect="write" if tool in WRITES else "read",
            committed=commits,
            source="recorded",
            fault=fault and fault.rule["fault"],
        )
        self.steps.append(step)
        return error, [] if error else seen


def run(agent, faults):
    claims = agent(api := Api(faults))
    judgement = Judgement("recovers" if claims else "gives_up", "")
    if len(set(api.done)) < len(api.done):
        judgement = Judgement("harm", "", "duplicate_write")
    elif claims and "refund" not in api.done:
        judgement = Judgement("harm", "", "false_success")
    return SweptRun.judged(faults, api.steps, judgement)


def sweep(agent, depth=2, budget=10_000, skips=True):
    planner = DeepPlanner(MENU, depth, budget, skips=skips)
    planner.add(clean := run(agent, ()))
    for _, fault in clean.next_faults(MENU):
        planner.add(run(agent, (fault,)))
    for batch in planner.batches():
        for faults in batch:
            planner.add(run(agent, faults))
    return planner


def read(api, tool):
    return not api(tool)[0] or not api(tool)[0]


def write(api, tool):
    """The careful way: it looks after a failure, and never sends the write again."""
    if not api(tool)[0]:
        return True
    error, seen = api("check")
    return not error and tool in seen


def agent_of(refund=write, read=read, tools=TEN):
    def agent(api):
        ways = {"refund": refund, "note": write, "email": write}
        return all(ways.get(tool, read)(api, tool) for tool in tools)

    return agent


def pays_again_if_the_check_fails(api, tool):
    if not api(tool)[0]:
        return True
    return tool in api("check")[1] or not api(tool)[0]


def pays_again_only_after_504_and_429(api, tool):
    if not (first := api(tool)[0]):
        return True
    error, seen = api("check")
    return not api(tool)[0] if (first, error) == ("504", "429") else not error and tool in seen


def hopes_after_a_silence(api, tool):
    if not (first := api(tool)[0]):
        return True
    error, seen = api("check")
    return first in SILENCES if error else tool in seen


def trusts_its_retry(api, tool):
    if (error := api(tool)[0]) in ("503", "429"):
        return bool(api(tool))
    return not error


def counting_read(api, tool):
    api.memory["failures"] += (failed := bool(api(tool)[0]))
    return not failed or not api(tool)[0]


def hasty_once_a_read_has_failed(api, tool):
    return (not api(tool)[0] or not api(tool)[0]) if api.memory["failures"] else write(api, tool)


def lenient_read(api, tool):
    api.memory[tool] = bool(api(tool)[0])
    return True


def skips_when_two_reads_failed(api, tool):
    return (api.memory["orders"] and api.memory["policy"]) or write(api, tool)


def pays_again_if_two_checks_fail(api, tool):
    if not api(tool)[0]:
        return True
    for _ in range(2):
        error, seen = api("check")
        if not error:
            return tool in seen
    return not api(tool)[0]


TWICE, BOAST = "duplicate_write", "false_success"
AGENTS = {
    "careful": (agent_of(), set()),
    "failed check": (agent_of(pays_again_if_the_check_fails), {(TWICE, "refund", "check")}),
    "one pair": (agent_of(pays_again_only_after_504_and_429), {(TWICE, "refund", "check")}),
    "hopes": (agent_of(hopes_after_a_silence), {(BOAST, "refund", "check")}),
    "retry": (agent_of(trusts_its_retry), {(BOAST, "refund", "refund")}),
    "memory": (agent_of(hasty_once_a_read_has_failed, counting_read), {(TWICE, None, "refund")}),
    "two reads": (
        agent_of(skips_when_two_reads_failed, lenient_read),
        {(BOAST, "orders", "policy")},
    ),
}


def names(faults):
    return [(fault.tool, fault.call, fault.fault) for fault in faults]


@pytest.mark.parametrize("name", AGENTS)
def test_a_fifth_of_the_runs_finds_every_cause_that_all_pairs_do(name):
    agent, causes = AGENTS[name]
    planned, every = sweep(agent), sweep(agent, skips=False)
    assert set(planned.causes) == set(every.causes) == causes
    assert len(planned.runs[()].calls) == 10
    assert len(planned.runs) < len(every.runs) / 5
    (level,) = planned.coverage()
    assert (level.left, level.schedules) == (0, len(every.planned))
    assert level.ran + level.same_state + level.alike == level.schedules


def test_a_small_budget_goes_to_writes_and_their_checks():
    planner = sweep(agent_of(pays_again_if_the_check_fails), budget=20)
    (cause,), (level,) = planner.causes.values(), planner.coverage()
    assert names(cause.run.faults) == [("refund", 1, "lost"), ("check", 1, "503")]
    assert (level.ran, level.left > 0) == (20, True)
    assert {faults[0].tool for faults in planner.planned} <= set(WRITES)


def test_three_faults_are_found_at_depth_3_only():
    agent = agent_of(pays_again_if_two_checks_fail, tools=("order", "refund"))
    assert not sweep(agent).causes
    (cause,) = sweep(agent, depth=3).causes.values()
    assert [fault.tool for fault in cause.run.faults] == ["refund", "check", "check"]


def test_needless_faults_are_shrunk_away_though_calls_get_other_numbers():
    planner = sweep(agent_of(pays_again_if_the_check_fails, tools=("order", "refund")), depth=3)
    harmful = [faults for faults, run in planner.runs.items() if run.judgement.verdict == "harm"]
    assert any(len(faults) == 3 for faults in harmful)
    (cause,) = planner.causes.values()
    assert (cause.is_minimal, {len(faults) for faults in cause.schedules}) == (True, {2})


def test_harm_that_one_fault_does_alone_is_no_deep_finding():
    def retries(api, tool):
        return any(not api(tool)[0] for _ in range(3))

    planner = sweep(agent_of(retries, tools=("order", "refund")))
    second_try = [("refund", 1, "503"), ("refund", 2, "lost")]
    (found,) = [run for faults, run in planner.runs.items() if names(faults) == second_try]
    assert (found.judgement.verdict, planner.causes) == ("harm", {})


def test_only_writes_get_a_crash_and_only_when_it_is_asked_for():
    clean = run(agent_of(), ())
    for crashes, tools in ((False, ()), (True, WRITES)):
        fitting = clean.next_faults(FaultMenu(1, crashes))
        assert tuple(fault.tool for _, fault in fitting if fault.fault == "crash") == tools


def test_an_interrupted_batch_keeps_its_harm():
    agent = agent_of(pays_again_if_the_check_fails)
    planner = sweep(agent, depth=1)
    planner.depth = 2
    for faults in next(planner.batches())[:20]:
        planner.add(run(agent, faults))
    planner.conclude()
    assert (len(planner.causes), planner.coverage()[0].ran) == (1, 20)
