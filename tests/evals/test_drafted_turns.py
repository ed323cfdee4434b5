import json

import yaml

from tests.support.offline import exchange, request
from tooltape.evals.drafting.new_case import write_draft

REFUND = exchange(request("POST /refunds", {"order_id": 1042}), {"id": "re_1"})
NOTE = exchange(request("POST /tickets", {"order_id": 1042}), {"id": "t_1"})


def chat(*said, wants=None):
    """`said` are the user's and the tools' messages so far; the latter start with a brace."""
    messages = [{"role": "tool" if text[0] == "{" else "user", "content": text} for text in said]
    for position in range(len(messages) - 1, 0, -1):
        messages.insert(position, {"role": "assistant", "content": "..."})
    body = {"model": "m", "messages": messages, "tools": [{"type": "function"}]}
    calls = [{"id": "c", "type": "function", "function": {"name": wants, "arguments": "{}"}}]
    message = {"role": "assistant", "content": "...", **({"tool_calls": calls} if wants else {})}
    sent = request("POST https://model.test/v1/chat/completions", body)
    return exchange(sent, {"choices": [{"message": message}]})


def drafted(offline, *exchanges):
    offline.record(*exchanges)
    context, output = offline.project.eval_context(), offline.folder / "case.yaml"
    path, _ = write_draft(context, offline.folder / "tape.jsonl", output, None, None)
    return yaml.safe_load(path.read_text()), path.read_text()


def test_a_write_is_forbidden_before_its_turn_and_the_moment_is_named(offline):
    case, text = drafted(
        offline,
        chat("Refund 1042."),
        exchange("GET /sessions/7", {}),
        chat("Refund 1042.", "Yes.", wants="refund"),
        REFUND,
        chat("Refund 1042.", "Yes.", "{}", wants="refund"),
        REFUND,
        chat("Refund 1042.", "Yes.", "{}", "{}"),
    )
    assert (case["instruction"], case["turns"]) == ("Refund 1042.", ["Yes."])
    assert case["expect"]["by_turn"] == {0: {"writes": []}}
    assert "#   replay_model_until: 2\n" in text


def test_a_turn_with_a_write_of_its_own_forbids_only_the_later_ones(offline):
    first = [chat("Hi.", wants="note"), NOTE, chat("Hi.", "{}")]
    case, _ = drafted(offline, *first, chat("Hi.", "{}", "Yes.", wants="refund"), REFUND)
    [forbidden] = case["expect"]["by_turn"][0]["must_not_call"]
    assert forbidden["tool"].endswith("/refunds")


def test_a_write_between_two_turns_is_held_to_neither(offline):
    case, _ = drafted(offline, chat("Hi."), NOTE, chat("Hi.", "Bye."))
    assert case["turns"] == ["Bye."]
    assert "by_turn" not in case["expect"]


def test_turns_are_drafted_from_an_imported_trace(tooltape):
    log = [
        {"role": "user", "content": "Refund 1042."},
        {"role": "assistant", "content": "Sure?"},
        {"role": "user", "content": "Yes."},
        {"role": "assistant", "tool_calls": [{"id": "a", "name": "refund", "args": {"id": 1042}}]},
        {"role": "tool", "tool_call_id": "a", "content": {"refund_id": "re_1"}},
        {"role": "assistant", "content": "Refunded."},
    ]
    tooltape.write("log.json", json.dumps(log))
    assert tooltape.run("import", "log.json", "-o", "tape.jsonl").returncode == 0
    assert tooltape.run("case", "new", "--from", "tape.jsonl", "-o", "c.yaml").returncode == 0
    case = yaml.safe_load(tooltape.read("c.yaml"))
    assert (case["instruction"], case["turns"]) == ("Refund 1042.", ["Yes."])
    assert case["expect"]["by_turn"] == {0: {"writes": []}}
