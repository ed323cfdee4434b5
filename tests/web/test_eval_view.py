"""An eval in the viewer, and the filters that report.html shares with it."""

import html
import json
import re
import shutil
from pathlib import Path

import httpx
import pytest

from tests.support.browser import check_page
from tests.support.pages import failed, refund, step, write_eval, write_page_of
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results import store
from tooltape.evals.results.folder import claimed
from tooltape.evals.results.reporting import build_report
from tooltape.sanitize.clean import Clean
from tooltape.web.viewer import eval_reading
from tooltape.web.viewer.eval_headline import headline

ONCE = {"steps": [step(0), refund(1)]}
TWICE = {"steps": [step(0), refund(1), refund(2)], "checks": [failed(steps=[1, 2])]}
LOOKS = {"steps": [step(0, "search", source="simulated")]}
CASES = {"a": [ONCE, ONCE], "b": [ONCE, TWICE], "c": [LOOKS, TWICE]}
FOUND = {
    "outcome=fail": "2 of 3 cases, 2 of 6 trials",
    "failure=duplicate_write&q=TWICE+order": "2 of 3 cases, 2 of 6 trials",
    "tool=search": "1 of 3 cases, 1 of 6 trials",
    "source=simulated&outcome=fail": "Nothing matches: 0 of 3 cases, 0 of 6 trials",
    "tag=policy": "3 cases, 6 trials",
    "tag=other": "Nothing matches: 0 of 3 cases, 0 of 6 trials",
    "finding=worse": "2 of 3 cases, 4 of 6 trials",
}


def reported(stored, baseline=None):
    before = baseline and build_report(baseline, None, GateSettings())
    report = build_report(stored, before, GateSettings())
    store.write_json(stored.folder / "report.json", Clean(report))
    return stored


def get(url):
    return httpx.get(url, trust_env=False)


def text_at(url):
    answer = get(url)
    assert answer.status_code == 200
    main = answer.text.partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def is_following(url):
    return bool(re.search(r"<[^<>]* data-running>", get(url).text))


@pytest.fixture
def pair(tmp_path):
    old = reported(write_eval(tmp_path / "old", {name: [ONCE] * 2 for name in CASES}, id="first"))
    return reported(write_eval(tmp_path / "new", CASES), old), old


@pytest.mark.parametrize("is_older", [False, True])
def test_filters_count_what_they_leave(pair, is_older, viewer, tmp_path):
    if is_older:
        report = json.loads((path := tmp_path / "new/report.json").read_text())
        for trial in (trial for case in report["cases"] for trial in case["trials"]):
            del trial["tools"], trial["sources"]
        path.write_text(json.dumps(report))
    url = viewer(tmp_path)
    for query, found in FOUND.items():
        assert f"Clear {found}" in text_at(f"{url}/at/new?{query}")
    assert "1 of 2 trials Trial 1" in text_at(f"{url}/at/new?case=b&outcome=fail")


def test_a_trial_leads_to_its_neighbours_and_is_set_against_the_baseline(pair, viewer, tmp_path):
    url = viewer(tmp_path)
    assert 'href="/at/new?against=old"' in get(f"{url}/at/new").text
    page = html.unescape(get(f"{url}/at/new?case=b&trial=1").text)
    assert '"/at/new?case=b&trial=0">Previous trial' in page
    assert '"/at/new?case=c&trial=1">Next failure' in page
    assert "the baseline" in text_at(f"{url}/at/new?case=b&trial=1")
    for query in ("case=z", "case=b&trial=7", "case=b&trial=../0"):
        assert get(f"{url}/at/new?{query}").status_code == 404


def test_an_unfinished_eval_has_progress_and_no_verdict(viewer, tmp_path, monkeypatch):
    monkeypatch.setattr(eval_reading, "NEW_TRIALS_A_PAGE", 3)
    earlier = reported(write_eval(tmp_path / "earlier", CASES))
    folder = write_eval(tmp_path / "new", CASES).folder
    shutil.copy(earlier.folder / "report.json", folder)
    (folder / "c/1/grade.json").rename(tmp_path / "grade")
    url = f"{viewer(tmp_path)}/at/new"
    with claimed(folder):
        assert re.search("Running 5 of 6 trials finished.*lack 2 finished", text_at(url))
        assert is_following(url)
        assert "no result yet" in text_at(f"{url}?case=c&trial=1")
    assert "Interrupted 5 of 6" in text_at(url)
    assert "Gate " not in text_at(url)
    assert not is_following(url)
    (tmp_path / "grade").rename(folder / "c/1/grade.json")
    assert "No report 6 of 6" in text_at(url)
    reported(store.load_eval(folder).value)
    assert (headline(folder).state, headline(folder).summary.trials) == ("block", 6)


@pytest.mark.parametrize("content", [b"{", b"[]", b'{"version": 1}', b"\xff"])
@pytest.mark.parametrize("name", ["report.json", "eval.json", "b/1/grade.json", "b/1/trial.json"])
def test_a_damaged_file_is_named_and_the_rest_shows(name, content, viewer, tmp_path):
    (reported(write_eval(tmp_path / "new", CASES)).folder / name).write_bytes(content)
    url = f"{viewer(tmp_path)}/at/new"
    assert "3 cases, 6 trials" in text_at(url)
    trial = text_at(f"{url}?case=b&trial=1")
    assert Path(name).name in trial
    assert "refund was committed twice" in trial


def test_a_report_alone_and_an_eval_of_the_last_release_open(pair, viewer, tmp_path):
    url = viewer(tmp_path / "new/report.json")
    assert "3 cases, 6 trials" in text_at(url)
    assert "refund was committed twice" in text_at(f"{url}/?case=b&trial=1")
    sample = Path(__file__).parents[1] / "samples/v1/eval"
    case_id = json.loads((sample / "report.json").read_text())["cases"][0]["id"]
    url = viewer(sample)
    assert "Gate " in text_at(f"{url}/?source=recorded")
    assert "Cannot be shown" not in text_at(f"{url}/?case={case_id}&trial=0")


def test_a_long_list_is_paged_without_reading_a_trial(viewer, tmp_path, monkeypatch):
    reported(write_eval(tmp_path / "new", {f"case-{n:02}": [TWICE] for n in range(60)}))
    monkeypatch.delattr(store, "load_trial")
    url = f"{viewer(tmp_path)}/at/new"
    assert get(url).text.count('<li class="case-row">') == 50
    assert get(f"{url}?page=2").text.count('<li class="case-row">') == 10
    assert '?failure=duplicate_write#cases">and 58 more' in get(url).text


@pytest.mark.slow
def test_the_file_filters_as_the_viewer_does_and_keeps_its_address(pair, tab):
    url = write_page_of(*pair).as_uri()
    for query, found in FOUND.items():
        tab.goto(f"{url}#{query}")
        tab.reload()
        assert tab.inner_text("#found") == found
    tab.get_by_role("link", name="Clear").click()
    tab.select_option("[name=outcome]", "pass")
    tab.locator("[id='case=c'] > summary").click()
    tab.locator("[id='case=c&trial=0'] > summary").click()
    tab.reload()
    assert tab.url.endswith("#outcome=pass&case=c&trial=0")
    assert tab.is_visible("[id='case=c&trial=0'] > div")
    assert not tab.is_visible("[id='case=c&trial=1']")
    check_page(tab)


@pytest.mark.slow
def test_the_viewer_keeps_markup_as_text(viewer, tab, tmp_path):
    text = "\"'><i class=planted>" + "W" * 90
    trial = {"steps": [step(0, text)], "checks": [failed(text, [0], failure_type=text)]}
    keys = {"instruction": text, "description": text, "tags": [text], "context": {text: text}}
    reported(write_eval(tmp_path / "new", {text: [trial]}, case_keys=keys, id=text))
    tab.goto(f"{viewer(tmp_path)}/at/new")
    tab.select_option("[name=tool]", text)
    tab.get_by_role("button", name="Filter").click()
    tab.wait_for_url("**tool=*")
    check_page(tab)
    tab.locator(".case-row a").first.click()
    tab.wait_for_selector(".trial-row")
    check_page(tab)
    tab.locator(".trial-row a").click()
    tab.wait_for_url("**trial=0")
    assert tab.locator(".planted").count() == 0


def test_a_case_with_keys_of_wrong_types_is_named(viewer, tmp_path):
    reported(write_eval(tmp_path / "new", CASES, case_keys={"instruction": "Go.", "turns": 5}))
    for query in ("q=b", "case=b", "case=b&trial=1"):
        assert "eval.json is damaged in the case b" in text_at(f"{viewer(tmp_path)}/at/new?{query}")
