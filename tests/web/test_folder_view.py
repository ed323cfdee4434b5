"""The page of a folder: what it finds, and what its history may claim."""

import json
import re
from pathlib import Path

import httpx
import pytest
from msgspec.structs import replace

from tests.support import pages
from tests.support.browser import check_page
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results import store
from tooltape.evals.results.folder import claimed
from tooltape.evals.results.reporting import build_report
from tooltape.evals.sweep.result import Coverage, DeepSearch
from tooltape.sanitize.clean import Clean
from tooltape.web.viewer import folder_contents
from tooltape.web.viewer.eval_history import history
from tooltape.web.viewer.history_charts import charts

MARKUP = '<img class="planted" src=x>'
CASSETTE = '{"type": "cassette", "version": 1}\n'


def write_eval(folder, day, *, case="refund", fails=False, cost=0.02, judged=True, **plan):
    trial = {"steps": [pages.step(0)], "checks": [pages.failed()] * fails, "cost_usd": cost}
    started = f"2026-01-{day:02}T12:00:00+00:00"
    stored = pages.write_eval(folder, {case: [trial, trial]}, started_at=started, **plan)
    if judged:
        store.write_json(folder / "report.json", Clean(build_report(stored, None, GateSettings())))
    return folder


def write_project(root):
    write_eval(root / "runs/first", 1, agent_version="v1")
    write_eval(root / "runs/second", 2, agent_version=MARKUP, fails=True, cost=0.04)
    write_eval(root / "runs/shard", 3, agent_version=MARKUP, shard=(1, 2))
    write_eval(root / "runs/killed", 4, agent_version=MARKUP, judged=False, trials=5)
    write_eval(root / "runs" / MARKUP, 5, agent_version=MARKUP, case="other")
    (root / "runs/broken").mkdir()
    (root / "runs/broken/eval.json").write_text("{")
    sweep = pages.write_sweep(root / "runs/swept", {"steps": [pages.refund(0)]}, MARKUP)
    store.write_json(root / "runs/swept/sweep.json", Clean(sweep))
    (root / "runs/trace.jsonl").write_bytes((root / "runs/swept/clean/trace.jsonl").read_bytes())
    (root / "cassettes").mkdir()
    (root / "cassettes/one.jsonl").write_text(CASSETTE)
    (root / "cassettes/data.jsonl").write_text(json.dumps({"rows": 1}))
    return root


def test_a_project_shows_all_it_holds_and_a_damaged_eval_says_so(tmp_path, viewer):
    html = httpx.get(viewer(write_project(tmp_path))).text
    names = re.findall(r'<th scope="row"><a href="[^"]*">([^<]*)', html)
    assert names[1:] == [
        *(f"runs/{name}" for name in ("killed", "shard", "second", "first", "broken", "swept")),
        "cassettes",
        "runs/trace.jsonl",
    ]
    for words in ("eval.json is damaged", "2 of 5 trials", "shard 1 of 2", "✕ harm", "Other cases"):
        assert words in html
    assert MARKUP not in html
    assert '"folder" data-running' not in html


def test_only_whole_evals_are_points_and_other_cases_break_the_line(tmp_path):
    past = history(folder_contents.search(write_project(tmp_path)).evals)
    changed = {each.path.name: [change.stamp for change in each.changes] for each in past}
    assert changed["second"] == ["agent version"]
    assert changed["shard"] == changed["killed"] == []
    assert changed[MARKUP] == ["case set"]
    success, cost = charts(past)
    assert [(p.past.path.name, p.y, bool(p.joined_to)) for p in success.points] == [
        ("first", 0, False),
        ("second", 100, True),
        (MARKUP, 0, False),
    ]
    assert [point.y for point in cost.points] == [50, 0, 50]


def test_any_two_evals_are_put_side_by_side_across_pages(tmp_path, viewer):
    for day in range(1, 32):
        write_eval(tmp_path / f"runs/e{day}", day)
    url = viewer(tmp_path)
    assert 'href="/at/runs/e2?against=runs%2Fe1"' in httpx.get(f"{url}/at/runs").text
    assert "?evals=2&amp;pick=runs%2Fe1" in httpx.get(f"{url}/at/runs?evals=2").text
    chosen = httpx.get(f"{url}/at/runs?pick=runs/e1").text
    assert 'href="/at/runs/e31?against=runs%2Fe1"' in chosen


def test_the_search_keeps_out_of_foreign_folders_and_names_where_it_stopped(tmp_path):
    root = tmp_path / "project"
    for place in (".git/a", "node_modules/a", "env/a", "a/b/c/d", "../outside"):
        write_eval(root / place, 1)
    (root / "env/pyvenv.cfg").touch()
    (root / "link").symlink_to(tmp_path / "outside")
    assert folder_contents.search(root) == folder_contents.Contents(unsearched=[root / "a/b/c/d"])


def test_a_recorders_files_are_counted_unopened(tmp_path, monkeypatch):
    (tmp_path / "recorded").mkdir()
    for number in range(300):
        (tmp_path / f"recorded/{number}.jsonl").touch()
    monkeypatch.setattr(Path, "open", None)
    assert folder_contents.search(tmp_path).cassettes == {tmp_path / "recorded": 300}


def test_a_repeated_trial_is_no_whole_eval(tmp_path):
    (past,) = history([write_eval(tmp_path / "again", 1, only_trial=1)])
    assert (past.part, past.whole) == ("only trial 1", None)


def test_a_running_eval_makes_the_page_refresh(tmp_path, viewer):
    with claimed(write_eval(tmp_path / "now", 1, judged=False, trials=5)):
        assert '"folder" data-running' in httpx.get(viewer(tmp_path)).text


def test_damaged_cassettes_and_sweeps_are_still_listed(tmp_path, viewer):
    for name in ("recorded/run.jsonl", "swept/sweep.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(b"{\xff")
    html = httpx.get(viewer(tmp_path)).text
    assert 'href="/at/recorded"' in html
    assert "sweep again" in html


def test_an_empty_folder_names_commands(tmp_path, viewer):
    assert "tooltape record cassettes/" in httpx.get(viewer(tmp_path)).text


@pytest.mark.slow
def test_the_page_is_accessible_and_a_point_leads_to_its_eval(tmp_path, viewer, tab):
    tab.goto(viewer(write_project(tmp_path)))
    check_page(tab)
    tab.locator(".chart a").first.click()
    tab.wait_for_url("**/at/runs/first")


def test_a_sweep_with_untried_schedules_is_unfinished(tmp_path, viewer):
    sweep = pages.write_sweep(tmp_path / "swept", {"steps": []})
    level = Coverage(depth=2, schedules=3, ran=0, same_state=0, alike=0, left=3)
    deep = DeepSearch(depth=2, budget=0, coverage=[level], findings=[], runs=[])
    harmless = replace(sweep, rows=sweep.rows[:1], deep=deep)
    store.write_json(tmp_path / "swept/sweep.json", Clean(harmless))
    html = httpx.get(viewer(tmp_path)).text
    assert ("unfinished" in html, "no harm found" in html) == (True, False)
