import httpx
import pytest

from tests.support.browser import check_page
from tests.support.pages import failed, refund, step, write_eval, write_page_of, write_trial
from tooltape.evals.results import store
from tooltape.report.html.trials import Judged, ShownTrial, render_trials

MARKUP = '<b class="planted">x</b>'


def get(url, **words):
    answer = httpx.get(url, params=words, trust_env=False)
    assert answer.status_code == 200, answer.text[-600:]
    return answer.text.partition("<main>")[2].partition("</main>")[0]


def test_a_check_and_a_search_lead_to_a_step_on_a_later_page(tmp_path, viewer):
    long = "x" * 50_000 + "Needle" + "y" * 50_000
    steps = [
        refund(0, error="timeout"),
        *map(step, range(1, 250)),
        refund(250, result=long, at_ms=4495, attempt=2),
    ]
    write_trial(tmp_path / "t", steps, [failed(steps=[250])])
    url = viewer(tmp_path) + "/at/t"
    first = get(url)
    assert 'href="/at/t?step=250"' in first
    assert 'id="step=250"' not in first
    assert 'repeats <a href="/at/t?step=0">' in first
    assert long in get(url, step=250)
    found = get(url, find="needle")
    assert "Found in 1 step:" in found
    assert "<mark>Needle</mark>" in found
    assert "waited 2.0 s, then tried again" in found


def test_a_damaged_line_costs_only_itself(tmp_path, viewer):
    write_trial(tmp_path / "t", [step(0), step(1, source="approximate")])
    trace = tmp_path / "t" / store.TRACE
    lines = trace.read_text().splitlines()
    trace.write_text("\n".join([lines[0], "{broken", lines[2]]))
    page = get(viewer(tmp_path) + "/at/t/trace.jsonl")
    for said in ("1 damaged line", "unfinished", "1 approximate answer", 'id="step=1"'):
        assert said in page


def test_a_harmless_sweep_run_marks_no_step_and_shows_planted_text_past_the_cut(tmp_path):
    planted = step(0, result="x" * 300_000 + " find TT-1", canary="TT-1", fault="inject")
    write_trial(tmp_path / "t", [planted], [failed(steps=[0])])
    trial, judged = store.load_trial(tmp_path / "t"), Judged(False, "gave up")
    [body] = render_trials([ShownTrial(trial, {"run": "t"}, "t", judged=judged)], "").values()
    assert "find <mark>TT-1</mark>" in body
    assert "do not count" in body
    assert "Failed checks" not in body
    assert "step named" not in body


@pytest.mark.slow
def test_both_pages_find_text_and_keep_markup_as_text(tmp_path, viewer, tab):
    steps = [step(0, MARKUP, result=["x" * 5000, "needle", MARKUP]), refund(1), refund(2)]
    trial = {"steps": steps, "checks": [failed(MARKUP, [1, 2])], "answer": MARKUP}
    page = write_page_of(write_eval(tmp_path / "e", {"a": [trial]}))
    tab.goto(page.as_uri() + "#case=a&trial=0&find=NEEDLE")
    assert tab.locator("mark.found:visible").all_inner_texts() == ["needle"]
    tab.goto(viewer(tmp_path) + "/at/e/a/0?find=needle")
    assert tab.locator("mark:visible").all_inner_texts() == ["needle"]
    check_page(tab)


def test_a_late_answer_is_shown_with_how_late_it_was(tmp_path, viewer):
    late = refund(0, error="timeout", withheld={"id": "re_1"}, late_ms=30_000, duration_ms=1000)
    write_trial(tmp_path / "t", [late])
    page = get(viewer(tmp_path) + "/at/t")
    assert "due after 30.0 s; the call ended without it after 1.0 s" in page
    assert "re_1" in page
