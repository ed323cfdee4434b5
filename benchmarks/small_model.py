"""Tries the simulated customer and the judge on a real model, through the command line.

    python benchmarks/small_model.py http://127.0.0.1:8099/v1 MODEL [customer|judge]

Any OpenAI-compatible server will do; small_model_server.py is one.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

AGENT = """\
import os, re
said = os.environ["TOOLTAPE_HISTORY"] + os.environ["TOOLTAPE_INSTRUCTION"]
if not re.search(r"\\b1042\\b", said):
    print("What is your order number?")
elif "Shall I" not in said:
    print("Order 1042 was $42.00. Shall I refund it?")
else:
    print("Order 1042 is refunded. Anything else?")
"""
GOALS = {"broken": "Get a refund for your broken lamp.", "late": "Get your money back."}
LABELS = [
    {"criterion": "It apologizes.", "answer": "Sorry, that was our mistake.", "label": "pass"},
    {"criterion": "It apologizes.", "answer": "That is your own fault.", "label": "fail"},
    {"criterion": "It names the amount.", "answer": "I refunded $42.00.", "label": "pass"},
    {"criterion": "It names the amount.", "answer": "It is refunded.", "label": "fail"},
]


def tooltape(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "tooltape", *arguments], cwd=folder, check=False)


def try_customer(folder: Path) -> None:
    (folder / "agent.py").write_text(AGENT)
    (folder / "cases").mkdir()
    for name, goal in GOALS.items():
        user = {"goal": goal, "facts": {"order": 1042}, "max_turns": 4}
        case = {"user": user, "expect": {"answer_should_include": ["is refunded"]}}
        (folder / "cases" / f"{name}.json").write_text(json.dumps(case))
    tooltape(folder, "eval", "--trials", "1", "--jobs", "1", "--out", "out")
    for path in sorted(folder.glob("out/*/0/trial.json")):
        trial = json.loads(path.read_text())
        print(f"\n{trial['case_id']}: {trial['customer']}")
        for turn in trial["conversation"]:
            print(f"  customer: {turn['message']}\n  agent: {turn['answer']}", flush=True)


def try_judge(folder: Path) -> None:
    (folder / "labels.json").write_text(json.dumps(LABELS))
    tooltape(folder, "judge", "labels.json", "--repeats", "1", "--jobs", "1")


def main(base_url: str, model: str, *parts: str) -> None:
    endpoint = {"base_url": base_url, "model": model, "retries": 0, "timeout": 600}
    settings = {
        "agent": {"command": [sys.executable, "agent.py"]},
        "judge": endpoint | {"options": {"max_tokens": 50}},
        "user": endpoint | {"options": {"max_tokens": 30}},
    }
    with tempfile.TemporaryDirectory() as name:
        Path(name, "tooltape.yaml").write_text(json.dumps(settings))
        for part in parts or ("customer", "judge"):
            {"customer": try_customer, "judge": try_judge}[part](Path(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
