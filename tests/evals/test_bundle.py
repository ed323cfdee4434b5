import io
import subprocess
import sys
import tarfile

import pytest

from tests.support.seeded import seeded_project
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import find_cases
from tooltape.evals.evaluation import plan
from tooltape.evals.executors import cluster
from tooltape.evals.executors.bundle import pack
from tooltape.evals.results.folder import start_folder
from tooltape.project import load_project


@pytest.mark.parametrize("uses_git", [True, False])
def test_the_project_is_packed_without_what_is_private_or_made(tooltape, offline, uses_git):
    seeded_project(tooltape, offline)
    root = tooltape.folder
    for name in (".env", "env/pyvenv.cfg", "runs/old/eval.json", "src/helper.py"):
        tooltape.write(name, "")
    tooltape.write(".gitignore", ".*\nenv/\n*.jsonl\n")
    if uses_git:
        subprocess.run(["git", "init", "-q"], cwd=root, env=tooltape.env, check=True)
    context = load_project(root / "tooltape.yaml").eval_context()
    cases = [context.prepare(file) for file in find_cases([], [], root)]
    manifest = plan(cases, 1, 0, isolated=False)
    bundle = pack(cases, start_folder(root / "out", manifest))
    with tarfile.open(fileobj=io.BytesIO(bundle.project)) as archive:
        assert archive.getnames() == [
            "agent.sh",
            "cases/once.json",
            "cases/twice.json",
            "fault_profiles/coin.yaml",
            "src/helper.py",
            "tape.jsonl",
            "tooltape.yaml",
        ]
    assert bundle.variables == {"TOOLTAPE_KEY": tooltape.env["TOOLTAPE_KEY"]}


def test_without_ray_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(TooltapeError, match=r"tooltape\[ray\]"):
        cluster.require_ray()
