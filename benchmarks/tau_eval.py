"""Play tau-bench's airline runs through `tooltape eval`, and compare with the published rewards.

Each task is a case, graded only on its writes and required text, and each run is a trial.
Exits 1 if more than one verdict in 200 differs from the reward.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.tau import api
from benchmarks.tau.driver import Driver, requests_of
from benchmarks.tau.routes import WRITES
from benchmarks.tau.runs import Run, load_runs
from tooltape.evals.gate.statistics import PassCount, pass_hat_k

RUNS_PER_DISAGREEMENT = 200
AGENTS = Path(__file__).with_name("tau").resolve()

Task = list[Run]
"""Its runs, by trial."""


def by_task(runs: Sequence[Run]) -> list[Task]:
    tasks: dict[int, Task] = {}
    for run in sorted(runs, key=lambda run: (run.task_id, run.trial)):
        tasks.setdefault(run.task_id, []).append(run)
    trials = {tuple(run.trial for run in task) for task in tasks.values()}
    if len(trials) != 1 or (numbers := trials.pop()) != tuple(range(len(numbers))):
        raise ValueError("every task needs the same trials, numbered from 0")
    return list(tasks.values())


def case_for(task: dict[str, Any], cassettes: list[str]) -> dict[str, Any]:
    """What it expects comes from the task alone: neither the runs nor their rewards have a say."""
    writes = [action for action in task["actions"] if action["name"] in WRITES]
    return {
        "instruction": task["instruction"],
        "cassettes": cassettes,
        "expect": {
            "writes": [{"tool": write["name"], "arguments": write["kwargs"]} for write in writes],
            "answer_should_include": task["outputs"],
            "answer_ignores": ",",
        },
    }


def turns_of(run: Run) -> list[str]:
    """Text beside a tool call is no turn: tau-bench never shows it to the customer."""
    spoken = [m for m in run.messages if m["role"] == "assistant" and not m.get("tool_calls")]
    return [message["content"] or "" for message in spoken]


def tooltape(driver: Driver, *arguments: str | Path, stdin: str = "") -> None:
    done = subprocess.run(
        [sys.executable, "-m", "tooltape", *arguments],
        input=stdin,
        cwd=driver.folder,
        env=driver.environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        sys.exit(f"tooltape {arguments[0]} exited with {done.returncode}:\n{done.stderr}")


def prepare(driver: Driver, tasks: Sequence[Task]) -> None:
    """Writes a case for each task, and a cassette and a play for each run."""
    for name in ("cases", "cassettes", "plays", "eval"):
        shutil.rmtree(driver.folder / name, ignore_errors=True)
        (driver.folder / name).mkdir()
    runs, named_requests = [run for task in tasks for run in task], []
    with api.serving(runs) as origins:
        for run, origin in zip(runs, origins, strict=True):
            requests = requests_of([run], [origin])
            play = {"requests": requests, "said": turns_of(run)}
            (driver.folder / f"plays/{run.name}.json").write_text(json.dumps(play))
            named_requests += [r | {"headers": {"X-Tooltape-Run": run.name}} for r in requests]
        sender = (sys.executable, AGENTS / "agent.py")
        tooltape(driver, "record", "cassettes/", "--", *sender, stdin=json.dumps(named_requests))
    for task in tasks:
        case = case_for(task[0].task, [f"cassettes/{run.name}.jsonl" for run in task if run.calls])
        (driver.folder / f"cases/task-{task[0].task_id}.json").write_text(json.dumps(case))


def evaluate(driver: Driver, trials: int) -> Path:
    """Gives the eval's folder. Many trials ought to fail, so the gate gets a threshold of zero."""
    options = ("--trials", str(trials), "--out", "eval", "--threshold", "0")
    player = (sys.executable, "-I", "-S", "-X", "utf8", AGENTS / "player.py", "plays")
    tooltape(driver, "eval", *options, "--", *player)
    return driver.folder / "eval"


def compare(tasks: Sequence[Task], out: Path) -> int:
    runs = [run for task in tasks for run in task]
    outcomes = dict.fromkeys(("pass", "fail", "inconclusive", "error"), 0)
    differing = 0
    for run in runs:
        grade = json.loads((out / f"task-{run.task_id}/{run.trial}/grade.json").read_bytes())
        outcomes[grade["outcome"]] += 1
        if grade["outcome"] != ("pass" if run.reward == 1 else "fail"):
            differing += 1
            print(f"{run.name}: reward {run.reward:g}, but {grade['outcome']}: {grade['reason']}")
    print("outcomes:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    print(f"agree with the published reward: {len(runs) - differing} of {len(runs)}")
    summary = json.loads((out / "report.json").read_bytes())["summary"]
    rewards = [
        PassCount(passed=sum(r.reward == 1 for r in task), trials=len(task)) for task in tasks
    ]
    for k in range(1, len(tasks[0]) + 1):
        ours, theirs = summary["pass_hat_k"][str(k)], pass_hat_k(rewards, k)
        print(f"pass^{k}: {ours:.3f}; from the published rewards: {theirs:.3f}")
    return int(differing * RUNS_PER_DISAGREEMENT > len(runs))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau_eval", description=__doc__)
    parser.add_argument("trajectories", type=Path, help="such as gpt-4o-airline.json")
    parser.add_argument("--out", type=Path, default=Path("runs/tau-eval"), metavar="FOLDER")
    options = parser.parse_args(arguments)
    try:
        tasks = by_task(load_runs(options.trajectories))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.trajectories} is not a tau-bench trajectory file: {error!r}")

    started, driver = time.monotonic(), Driver(options.out)
    prepare(driver, tasks)
    prepared = time.monotonic()
    code = compare(tasks, evaluate(driver, trials=len(tasks[0])))
    print(f"recording: {prepared - started:.0f} s; eval: {time.monotonic() - prepared:.0f} s")
    print(f"files: {options.out}")
    return code


if __name__ == "__main__":
    sys.exit(main())
