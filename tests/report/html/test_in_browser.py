"""The pages in headless Chromium, with markup in every field that a user or an API can fill."""

import pytest

from tests.support.pages import failed, refund, step, write_eval, write_page_of, write_sweep
from tooltape.report.html.sweep_page import write_sweep_page
from tooltape.sanitize.clean import Clean
from tooltape.trace.step import Difference, Miss, NearMiss

pytestmark = pytest.mark.slow

CASE_ID = "\"'><img class=planted src=x>退款" + "W" * 120
CHINESE = "不能确认支持插件系统"


@pytest.fixture
def hostile(plain_api):
    """Its first characters are markup already, since most fields are clipped."""
    return (
        f"\"'><i class=planted>{CHINESE}\u202e\x00</pre></title></style>{{{{ 7*7 }}}}"
        f"<img src={plain_api.url}/x><script>document.title='ran'</script>{'W' * 300}"
    )


def trial_full_of(text):
    data = {text: text}
    near = NearMiss(text, text, [Difference(text, text, data)])
    texts = dict.fromkeys(("error", "fault", "method", "url", "canary"), text)
    asked = {"model": text, "messages": [{"role": text, "content": text}]}
    steps = [
        step(0, text, type="model_call", tokens={"input": 9, "output": 2}, cost_usd=0.1, **asked),
        step(1, text, arguments=data, result=text, parent=0, **texts),
        step(2, text, type="retrieval", source="agent", result=data),
        step(3, text, source="miss", miss=Miss(text, [near]), parent=2),
        refund(4, duplicate_of=1),
    ]
    check = failed(text, [1], grader=text, failure_type=text)
    record = {"last_error": text, "exit_code": 1, "refused": [text], "models": [text]}
    return {"steps": steps, "checks": [check], "answer": text, **record}


def eval_page(folder, text):
    keys = dict.fromkeys(("instruction", "description", "faults"), text)
    keys |= {"turns": [text], "tags": [text, "policy"], "context": {text: text}}
    passing = [{"steps": [step(0, text)]}]
    cases = {CASE_ID: passing, CASE_ID + "gone": passing}
    baseline = write_eval(folder / "old", cases, id=text + "0", agent_version=text + "0")
    stamps = {"id": text, "agent_version": text, "started_at": text}
    cases = {CASE_ID: [trial_full_of(text)]}
    return write_page_of(write_eval(folder / "new", cases, case_keys=keys, **stamps), baseline)


def sweep_page(folder, text):
    return write_sweep_page(Clean(write_sweep(folder, trial_full_of(text), text)), folder)


@pytest.mark.parametrize("make", [eval_page, sweep_page])
def test_recorded_text_stays_text_and_fits_the_screen(make, hostile, tab, plain_api, tmp_path):
    url = make(tmp_path, hostile).as_uri()
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(url)
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

    assert tab.locator(".planted, img, main script").count() == 0
    assert (requests, complaints, plain_api.connections) == ([url], [], 0)
    text = tab.inner_text("body")
    assert hostile.replace("\u202e", r"\u202e").replace("\x00", r"\x00") in text
    assert "\u202e" not in text
    assert "Near miss" in text
    for width in (1280, 800, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_the_policy_holds_even_if_markup_got_through(hostile, browser, plain_api, tmp_path):
    tab = browser.new_page()  # the usual one fails a test in which the policy stops something
    page = eval_page(tmp_path, "plain")
    page.write_text(page.read_text("utf-8").replace("<main>", f"<main>{hostile}"), "utf-8")
    tab.goto(page.as_uri())
    assert tab.locator("img, main script").count() == 2
    assert (tab.title().startswith("Gate blocked"), plain_api.connections) == (True, 0)


def test_it_follows_the_colour_scheme_and_links_open_their_case(tab, tmp_path):
    failing = [{"steps": [refund(0)], "checks": [failed()]}]
    tab.goto(write_page_of(write_eval(tmp_path / "new", {"a": failing, "b": failing})).as_uri())
    backgrounds = set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2

    assert not tab.is_visible("[id='case=b&trial=0']")
    tab.locator(".verdict").get_by_role("link", name="b").click()
    tab.wait_for_selector("[id='case=b&trial=0']", state="visible")
