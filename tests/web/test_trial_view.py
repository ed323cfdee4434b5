from pathlib import PurePosixPath

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import check_page
from tests.support.pages import failed, refund, step, write_eval, write_page_of, write_trial
from tooltape.evals.results import store
from tooltape.report.html.links import Links
from tooltape.report.html.trials import Judged, ShownTrial, render_trial, render_trials
from tooltape.trace.step import Cure, Difference, Miss, NearMiss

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


def served(folder, words=None, **known):
    shown = ShownTrial(store.load_trial(folder), {"case": "a", "trial": 0}, "t", **known)
    return render_trial(shown, "the baseline", Links(PurePosixPath("e")), words or {})


def test_every_change_is_within_reach_of_a_trials_page(tmp_path):
    for name in ("old", "new"):
        write_trial(tmp_path / name, [step(n, result={f"k{n}": name}) for n in range(60)])
    old = store.load_trial(tmp_path / "old")
    first = served(tmp_path / "new", baseline=old)
    assert 'href="/at/e?case=a&amp;trial=0&amp;changes=2"' in first
    assert "result.k59" not in first
    assert "result.k59" in served(tmp_path / "new", {"changes": "2"}, baseline=old)


def test_a_damaged_baseline_is_not_taken_for_one_with_fewer_calls(tmp_path):
    for name in ("old", "new"):
        write_trial(tmp_path / name, [step(0), refund(1)])
    trace = tmp_path / "old" / store.TRACE
    trace.write_text(trace.read_text().replace('{"index":1', "{broken"))
    page = served(tmp_path / "new", baseline=store.load_trial(tmp_path / "old"))
    assert "line 3 of its trace is damaged" in page
    assert "only here" not in page


def test_turns_model_calls_headers_and_forbidden_text_come_in_their_order(tmp_path):
    prompt = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    chat = {"model": "m-1", "messages": prompt, "tokens": {"input": 9, "output": 2}}
    headers = {"request_headers": {"idempotency-key": "k-1"}, "response_headers": {"etag": "v-1"}}
    steps = [
        step(0, "chat", type="model_call", result="Sure?", **chat),
        step(1, "plan", type="span", source="agent", arguments={}, status=None),
        refund(2, turn=1, result="done", **headers),
    ]
    check = failed("in turn 1, the answer says 'secret plan'")
    write_trial(tmp_path / "t", steps, [check], answer="x " * 30_000 + "Secret Plan")
    page = served(tmp_path / "t", messages=["Refund it"])
    told = ["Turn 0", "Refund it", "m-1", "9 in, 2 out", "Hello", "Sure?", "Be brief"]
    told += ["no arguments and no result", "<mark>Secret Plan</mark>", "Turn 1", "k-1", "v-1"]
    places = [page.index(text) for text in told]
    assert places == sorted(places)
    [in_file] = render_trials([ShownTrial(store.load_trial(tmp_path / "t"), {}, "t")], "").values()
    assert "<mark>Secret Plan</mark>" in in_file


@pytest.mark.slow
def test_a_miss_is_open_and_its_cure_can_be_copied(tmp_path, viewer, tab):
    near = NearMiss("get_order", "tape.jsonl", [Difference("order_id", 1042, 7)])
    cure = Cure("record it", command="tooltape record 'a <b>.jsonl'")
    missed = step(0, source="miss", error="miss", miss=Miss("never recorded", [near], cure))
    page = write_page_of(write_eval(tmp_path / "e", {"a": [{"steps": [missed]}]}))
    for url in (page.as_uri() + "#", viewer(tmp_path) + "/at/e?"):
        tab.goto(url + "case=a&trial=0&step=0")
        assert "order_id\t1042\t7" in tab.inner_text(".step")
        tab.evaluate("navigator.clipboard.writeText('')")
        tab.click(".step [data-copy]")
        assert tab.evaluate("navigator.clipboard.readText()") == cure.command


@pytest.mark.slow
def test_forbidden_text_at_the_end_of_a_long_answer_is_in_sight(tmp_path, viewer, tab):
    trial = {"steps": [], "checks": [failed("the answer says 'plan'")]}
    trial["answer"] = "line\n" * 500 + "plan"
    page = write_page_of(write_eval(tmp_path / "e", {"a": [trial]}))
    for url in (page.as_uri() + "#", viewer(tmp_path) + "/at/e?"):
        tab.goto(url + "case=a&trial=0")
        tab.locator(".answer pre").scroll_into_view_if_needed()
        expect(tab.locator(".answer mark")).to_be_in_viewport()
