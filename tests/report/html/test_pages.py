import re
import shutil

from msgspec.structs import replace

from tests.support.cli import refusal
from tests.support.pages import failed, refund, step, write_eval, write_page_of, write_sweep
from tooltape.evals.results import store
from tooltape.evals.sweep.result import Unfaulted
from tooltape.report.html import wording
from tooltape.report.html.sweep_page import write_sweep_page
from tooltape.sanitize.clean import Clean

ONCE = {"steps": [step(0), refund(1)]}
TWICE = {"steps": [step(0), refund(1), refund(2)], "checks": [failed(steps=[1, 2])]}


def text_of(page):
    return " ".join(
        re.sub(
            r"<style>.*?</style>|<script>.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL
        ).split()
    )


def test_a_regression_is_told_from_the_verdict_down_to_the_extra_call(tmp_path):
    baseline = write_eval(tmp_path / "old", {"a": [ONCE], "b": [ONCE]}, agent_version="v1")
    stored = write_eval(tmp_path / "new", {"a": [ONCE], "b": [TWICE]}, agent_version="v2")
    page = write_page_of(stored, baseline).read_text(encoding="utf-8")
    told = [
        "Gate blocked",
        "policy case did not pass: b",
        "Success rate 50% 95% interval",
        "Agent version v1 v2",
        "b 1/1 0/1 ✕ worse",
        "duplicate_write 1 b",
        "Refund order 1042.",
        "refund was committed twice #1 #2",
        "+2 refund order_id=1042 committed",
        "The same tool calls as the baseline",
    ]
    assert re.search(".*".join(map(re.escape, told)), text_of(page))
    places = set(re.findall(r'href="#(case=.*?)"', page))
    assert {"case=b", "case=b&amp;trial=0"} <= places <= set(re.findall(r' id="(.*?)"', page))
    assert str(tmp_path) not in page


def test_missing_and_corrupt_files_are_named_and_cost_no_page(tmp_path):
    baseline = write_eval(tmp_path / "old", {"a": [ONCE] * 3})
    stored = write_eval(tmp_path / "new", {"a": [ONCE] * 3})
    (stored.folder / "a/0" / store.TRACE).write_text("corrupt")
    (stored.folder / "a/1" / store.TRACE).unlink()
    shutil.rmtree(stored.folder / "a/2")
    (baseline.folder / store.MANIFEST).unlink()
    text = text_of(write_page_of(store.load_eval(stored.folder).value, baseline).read_text("utf-8"))
    assert text.count("no readable trace") == 2
    assert "1 without a result" in text
    assert "give the baseline's whole folder" in text


def test_an_eval_with_no_finished_trial_claims_no_rate(tmp_path):
    stored = write_eval(tmp_path / "new", {"a": [ONCE]})
    shutil.rmtree(stored.folder / "a")
    text = text_of(write_page_of(store.load_eval(stored.folder).value).read_text("utf-8"))
    assert "Gate blocked" in text
    assert "Success rate" not in text


def test_500_trials_with_big_results_stay_small_and_keep_the_last_failure_whole(tmp_path):
    steps = [step(n, result={"rows": "订单" * 700}) for n in range(12)]
    cases = {f"case-{n:03}": [{"steps": steps}] * 5 for n in range(100)}
    huge = refund(0, result="the-needle" + "x" * 2_000_000)
    cases["case-099"] = [*cases["case-099"][:4], {"steps": [huge], "checks": [failed(steps=[0])]}]
    page = write_page_of(write_eval(tmp_path / "new", cases)).read_text(encoding="utf-8")
    assert len(page.encode()) < 4_000_000
    assert page.count('<details class="trial"') == 500
    assert re.search(r'the-needlex+<i class="cut">… \[1,998,810 more characters\]', page)


def test_a_sweep_shows_its_matrix_and_compares_each_run_with_the_clean_one(tmp_path):
    sweep = write_sweep(tmp_path, TWICE)
    text = text_of(write_sweep_page(Clean(sweep), tmp_path).read_text(encoding="utf-8"))
    assert "does harm in 1 of 2 runs" in text
    assert re.search("503 unavailable ✓ recovers timeout timeout ✕ harm", text)
    assert re.search(r"Against the clean run.*\+2 refund", text)

    unswept = replace(sweep, rows=[], clean=Unfaulted(outcome="fail", reason="no", folder="harm"))
    text = text_of(write_sweep_page(Clean(unswept), tmp_path).read_text(encoding="utf-8"))
    assert "Not swept" in text
    assert "No harm" not in text


def test_a_rate_is_not_rounded_to_all_or_none():
    shares = (0, 1 / 500, 0.5, 499 / 500, 1)
    assert [wording.percent(share) for share in shares] == ["0%", "0.2%", "50%", "99.8%", "100%"]


def test_eval_and_compare_write_the_page(tooltape):
    tooltape.write("tooltape.yaml", "agent: {command: cat}")
    tooltape.write("cases/echo.yaml", "{instruction: 你好, expect: {answer_should_include: 再见}}")
    assert tooltape.run("eval", "--trials", 1, "--out", "out").returncode == 1
    assert re.search("Gate blocked.*Answer 你好", text_of(tooltape.read("out/report.html")))

    tooltape.run("compare", "out", "out/report.json", "--html", "pages/both.html")
    assert "The same tool calls as the baseline" in tooltape.read("pages/both.html")
    assert "pages" in refusal(tooltape.run("compare", "out", "out", "--html", "pages"))
