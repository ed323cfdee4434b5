import json

import pytest
from msgspec.structs import replace

from tests.support.cli import refusal
from tests.support.seeded import add_case, grades, seeded_project
from tooltape.errors import TooltapeError
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.results import store
from tooltape.evals.results.folder import start_folder
from tooltape.evals.results.shards import merge, parse_shard
from tooltape.sanitize.clean import Clean

CASE = store.PlannedCase(id="a", path="cases/a.yaml", digest="1", case={})
PLAN = store.Manifest(
    version=VERSION, id="x", started_at="", seed=0, trials=3, agent_command="sh", cases=[CASE]
)


@pytest.fixture
def shard(tmp_path):
    def make(name, part, **changes):
        return start_folder(tmp_path / name, Clean(replace(PLAN, shard=part, **changes))).folder

    return make


def test_merged_shards_have_the_grades_and_the_verdict_of_one_eval(tooltape, offline):
    seeded_project(tooltape, offline)
    plan = ("eval", "--trials", 5, "--seed", 7)
    whole = tooltape.run(*plan, "--out", "whole", "--json")
    expected = grades(tooltape.folder / "whole")
    assert {grade["outcome"] for grade in expected.values()} == {"pass", "fail"}
    for number in (1, 2, 3):
        assert tooltape.run(*plan, "--shard", f"{number}/3", "--out", number).returncode == 0
    assert [len(grades(tooltape.folder / name)) for name in "123"] == [4, 3, 3]

    merged = tooltape.run("merge", 3, 1, 2, "--out", "all", "--json")
    assert grades(tooltape.folder / "all") == expected
    assert (merged.returncode, whole.returncode) == (1, 1)
    assert json.loads(merged.stdout)["gate"] == json.loads(whole.stdout)["gate"]
    assert tooltape.run("merge", 1, 2, 3, "--out", "all", "--baseline", "whole").returncode == 0
    assert json.loads(tooltape.read("all/report.json"))["comparison"]["paired_cases"] == 2


def test_a_shard_blocks_only_on_what_would_block_the_whole(tooltape, offline):
    seeded_project(tooltape, offline)
    add_case(tooltape, "rule", "false", tags="policy")
    tooltape.write("tooltape.yaml", "{agent: {command: sh}, gate: {threshold: 0.9}}")
    plan = ("eval", "rule", "--trials", 1)
    assert tooltape.run(*plan, "--shard", "1/2", "--out", "full").returncode == 1
    empty = tooltape.run(*plan, "--shard", "2/2", "--out", "empty")
    assert (empty.returncode, grades(tooltape.folder / "empty")) == (0, {}), empty.stderr
    assert tooltape.run("eval", "--resume", "empty").returncode == 0
    assert "tooltape merge" in refusal(tooltape.run("grade", "full", "--baseline", "empty"))
    assert tooltape.run("merge", "full", "empty", "--out", "all").returncode == 1


@pytest.mark.parametrize(
    ("part", "changes", "problem"),
    [
        (None, {}, "not a shard"),
        ((1, 2), {}, "is shard 1/2 too"),
        ((2, 3), {}, "the number of shards"),
        ((2, 2), {"seed": 1}, "the seed"),
        ((2, 2), {"trials": 4}, "the number of trials"),
        ((2, 2), {"agent_command": "bash"}, "the agent's command"),
        ((2, 2), {"agent_version": "v2"}, "the agent's version"),
        ((2, 2), {"cases": [replace(CASE, id="b")]}, "the choice of cases"),
        ((2, 2), {"cases": [replace(CASE, digest="2")]}, "the case 'a'"),
    ],
)
def test_shards_that_are_not_one_eval_are_refused(shard, tmp_path, part, changes, problem):
    with pytest.raises(TooltapeError, match=problem):
        merge([shard("a", (1, 2)), shard("b", part, **changes)], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_missing_shard_is_named(shard, tmp_path):
    with pytest.raises(TooltapeError, match="shard 2/4 is missing, and 1 more"):
        merge([shard("a", (1, 4)), shard("c", (3, 4))], tmp_path / "out")


@pytest.mark.parametrize("out", ["a", "a/inner", "."])
def test_a_merge_never_writes_over_a_shard(shard, tmp_path, out):
    with pytest.raises(TooltapeError, match="overlaps"):
        merge([shard("a", (1, 1))], tmp_path / out)


def test_what_a_shard_left_undone_is_unfinished_in_the_whole(shard, tmp_path):
    whole = merge([shard("a", (1, 2), isolated=True), shard("b", (2, 2))], tmp_path / "out")
    assert (len(whole.unfinished), whole.manifest.isolated) == (3, False)


@pytest.mark.parametrize("text", ["0/2", "3/2", "1/0", "1", "a/b", "-1/2", ""])
def test_a_bad_shard_number_is_refused(text):
    with pytest.raises(TooltapeError, match="such as 1/4"):
        parse_shard(text)
