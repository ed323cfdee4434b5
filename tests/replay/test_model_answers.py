import json

import pytest

from tests.support import providers
from tests.support.grading import graded
from tests.support.offline import ORIGIN, Offline, exchange, request, response
from tooltape.errors import TooltapeError
from tooltape.report.html.timeline import Axis

MODEL = "https://model.test"
CHAT = f"POST {MODEL}/v1/chat/completions"


def asking(text, system="Old.", **more):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return request(CHAT, {"model": "gpt-4o", "messages": messages, **more})


def saying(text):
    message = {"role": "assistant", "content": text}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return response({"model": "gpt-4o", "choices": [{"message": message}], "usage": usage})


@pytest.fixture
def tape(offline):
    offline.settings = {"live": [MODEL]}
    offline.record(
        exchange(asking("a"), response({"error": {"message": "busy"}}, 503)),
        *(exchange(asking(text), saying(text.upper())) for text in "abc"),
        exchange("GET /orders/1", {"id": 1}),
    )
    return offline


def test_a_changed_prompt_gets_the_first_answers_and_then_the_live_model(tape):
    run = tape.replay(replay_model_until=2)
    run.now = "2026-01-01T00:00:00.000Z"
    steps = [run.call(asking(text, "New."), live=saying("live")) for text in "wxyz"]
    assert [s.result["content"] for s in steps] == ["A", "B", "live", "live"]
    assert [s.source for s in steps] == ["approximate", "approximate", "live", "live"]
    assert [bool(s.goes_live) for s in steps] == [False, False, True, False]
    assert [s.cost_usd > 0 for s in steps] == [False, False, True, True]
    assert Axis(steps).rows(range(4), ())[2].landmarks == ["the model is live from here"]


def test_an_unchanged_prompt_is_recorded_until_then_and_live_after(tape):
    run = tape.replay(replay_model_until=1)
    assert [run.call(asking(t), live=saying("live")).source for t in "ab"] == ["recorded", "live"]


def test_parallel_calls_each_get_their_own_answer(tape):
    run = tape.replay(replay_model_until=3)
    assert [run.call(asking(t, "New.")).result["content"] for t in "cab"] == ["C", "A", "B"]


@pytest.mark.parametrize("fault", [{"fault": "tool_error"}, {"fault": "timeout", "commit": True}])
def test_a_retry_after_a_fault_gets_the_answer_that_it_lost(tape, fault):
    run = tape.replay(replay_model_until=2, rules=[{"tool": "model_call", "calls": [1], **fault}])
    lost, *rest = (run.call(asking(text, "New.")) for text in "xxy")
    assert lost.fault
    assert [step.result["content"] for step in rest] == ["A", "B"]


def test_a_call_for_embeddings_uses_up_no_answer(tape):
    run = tape.replay(replay_model_until=1)
    run.call(f"POST {MODEL}/v1/embeddings", {"model": "e", "input": "x"})
    assert run.permit
    assert run.call(asking("x")).result["content"] == "A"


@pytest.mark.parametrize("was_streamed", [False, True])
def test_the_answer_comes_in_the_form_that_is_asked_for_now(offline, was_streamed):
    kind, body = providers.chat(was_streamed)
    answer = response(body, headers={"Content-Type": kind})
    offline.record(exchange(asking("a", stream=was_streamed), answer))
    run = offline.replay(replay_model_until=1)
    step = run.call(asking("a", stream=not was_streamed))
    assert run.answer.is_event_stream != was_streamed
    assert [(t["id"], t["name"]) for t in step.requested_tools] == [("call_1", "notify")]
    assert providers.EMAIL not in json.dumps(step.result)


def test_no_recording_passes_for_a_model_that_cannot_go_live(tape):
    tape.settings = {}
    step = tape.replay(replay_model_until=0).call(asking("a"))
    assert (step.source, step.miss.cure.setting) == ("miss", f'live: ["{MODEL}"]')


@pytest.mark.parametrize(
    ("live", "until", "problem"),
    [([], 1, "set live: .*model.test"), ([ORIGIN], 1, "a live model"), ([MODEL], 4, "3 model")],
)
def test_a_case_that_cannot_go_live_stops_before_it_runs(tape, live, until, problem):
    tape.settings = {"live": live}
    with pytest.raises(TooltapeError, match=problem):
        graded(tape, {}, replay_model_until=until)


def test_a_pass_that_never_met_the_live_model_says_so(tooltape):
    Offline(tooltape.folder).record(exchange(asking("a"), saying("A")))
    tooltape.write("tooltape.yaml", json.dumps({"live": [MODEL]}))
    case = {"instruction": "a", "cassettes": ["tape.jsonl"], "replay_model_until": 1}
    tooltape.write("cases/c.yaml", json.dumps(case | {"expect": {"writes": []}}))
    done = tooltape.run("eval", "--trials", "1", "--", "echo", "Done.")
    assert done.returncode == 0
    assert "which was never asked" in " ".join((done.stdout + done.stderr).split())
