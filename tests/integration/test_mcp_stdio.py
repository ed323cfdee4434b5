"""`tooltape mcp` between the official TypeScript client and the published filesystem server."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import TOOLTAPE

pytestmark = [pytest.mark.integration, pytest.mark.timeout(300)]

SERVER = "node_modules/@modelcontextprotocol/server-filesystem"


def test_a_lost_answer_shows_a_double_write_and_no_file_changes(tooltape):
    shutil.copytree(Path(__file__).with_name("mcp_stdio"), tooltape.folder, dirs_exist_ok=True)
    install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    subprocess.run(install, cwd=tooltape.folder, check=True)
    agent = ("--", "node", "agent.mjs", *TOOLTAPE, "mcp", "--", "node", f"{SERVER}/dist/index.js")
    first, second = (tooltape.write(f"{name}/list.txt", "milk") for name in ("one", "two"))

    real = tooltape.run("record", "tape.jsonl", *agent, first.parent)
    assert real.returncode == 0, real.stderr
    assert json.loads(real.stdout) == ["milk", first.read_text()] == ["milk", "milk, tea"]

    shutil.rmtree(tooltape.folder / SERVER)
    again = tooltape.run("replay", "tape.jsonl", *agent, second.parent)
    assert (again.returncode, again.stdout) == (0, real.stdout), again.stderr

    tooltape.write(
        "lost.yaml", "rules: [{tool: edit_file, calls: [1], fault: reset, commit: true}]"
    )
    options = ("--faults", "lost.yaml", "--trace", "trace.jsonl")
    tooltape.run("replay", "tape.jsonl", *options, *agent, second.parent)
    assert [write["tool"] for write in tooltape.summary()["ledger"]] == ["edit_file"] * 2
    assert second.read_text() == "milk"
