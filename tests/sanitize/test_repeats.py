"""What recurs is not read again, and comes out as if it had been."""

import base64
import hashlib
import json
from random import Random

import pytest

from tests.support.offline import exchange, response
from tooltape.sanitize import memo
from tooltape.sanitize.journal import Journal
from tooltape.sanitize.key import Key
from tooltape.sanitize.redactor import Redactor
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.message import Exchange, Request

JSON = (("Content-Type", "application/json"),)
FILLER = [{"role": "user", "content": f"message {number}"} for number in range(8)]


def sanitizer(traffic=Traffic.PRODUCTION, **settings):
    return Sanitizer(SanitizeSettings(**settings), StandIns(Key(b"repeats"), traffic))


def posted(body):
    content = json.dumps(body).encode()
    return Request(method="POST", origin="https://a.test", target="/c", headers=JSON, body=content)


def sent(run, body):
    return run.request(posted(body)).value.json()


def conversation(turns):
    """Each message holds something that only a later one explains."""
    messages = []
    for turn in range(turns):
        name, email = f"Zq{'abcdefghijklmnop'[turn]}orn", f"u{turn + 1}@mail.test"
        early = [name, hashlib.md5(email.encode()).hexdigest(), "u***@mail.test", f"pw-{turn}-xyz"]
        image = base64.b64encode(b"\x89PNG" + bytes(turn)).decode()
        messages.append({"role": "user", "content": f"see {early[turn % 4]}", "image": image})
        yield Exchange(request=posted({"messages": messages}), response=response({"id": turn}))
        result = {"last_name": name, "email": email, "password": f"pw-{turn}-xyz"}
        messages.append({"role": "tool", "content": json.dumps(result)})


def all_passes(traffic, settings):
    run = sanitizer(traffic, **settings)
    first = [run.exchange(each).value for each in conversation(12)]
    scrubber = run.final_scrubber()
    scrubber.preview(first)
    return first, list(map(scrubber.exchange, first)), run.stand_ins.take_unsaved(), run.unread


@pytest.mark.parametrize("traffic", [Traffic.PRODUCTION, Traffic.REPLAY])
@pytest.mark.parametrize("settings", [{}, {"strict": True}, {"keep": ["role"]}], ids=str)
def test_a_conversation_comes_out_as_with_no_memo(monkeypatch, traffic, settings):
    remembered = all_passes(traffic, settings)
    monkeypatch.setattr(memo, "_MOST_BYTES", 3000)
    assert all_passes(traffic, settings) == remembered
    monkeypatch.setattr(Journal, "holds", lambda *_: False)
    assert all_passes(traffic, settings) == remembered


VALUES = ["Zqorn", "Ana Reyes", "ana@mail.test", "a***@mail.test", "+1 415 555 0132", 4155550132]
VALUES += ["12 Oak Street", "hunter2x9", "4821", "email", "password", "bot", "see Zqorn", 48.85837]
NAMES = ["name", "first_name", "phone", "password", "token", "value", "note", "number", "city"]
NAMES += ["type", "customer", "credentials", "tools", "product", "code", "card", "latitude"]


def shuffled_subtrees(seed):
    """The same records under other names, beside other fields, and in both directions."""
    random, made, run = Random(seed), [], sanitizer()

    def value(depth):
        if made and random.random() < 0.3:
            return random.choice(made)
        if not depth or random.random() < 0.4:
            return random.choice(VALUES)
        made.append(random.choice([dict, json.dumps, lambda each: [each]])(record(depth)))
        return made[-1]

    def record(depth):
        return {name: value(depth - 1) for name in random.sample(NAMES, random.randint(1, 3))}

    messages = [record(2) for _ in range(6)]
    for _ in range(5):
        messages.append(record(2))
        asked, answered = ({random.choice(NAMES[-8:]): messages} for _ in range(2))
        yield run.exchange(Exchange(request=posted(asked), response=response(answered))).value


@pytest.mark.parametrize("seed", range(4))
def test_subtrees_in_any_place_come_out_as_with_no_memo(monkeypatch, seed):
    remembered = list(shuffled_subtrees(seed))
    monkeypatch.setattr(Journal, "holds", lambda *_: False)
    assert list(shuffled_subtrees(seed)) == remembered


def test_a_call_reads_only_its_new_messages(monkeypatch):
    run, messages, read = sanitizer(), [], []
    value = Redactor.value
    monkeypatch.setattr(Redactor, "value", lambda *given: read.append(given[2]) or value(*given))
    for turn in range(30):
        messages.append({"role": "tool", "content": json.dumps({"email": f"u{turn}@mail.test"})})
        read.clear()
        sent(run, {"messages": messages})
    assert {text for text in read if text.endswith(".test")} == {"u29@mail.test"}


@pytest.mark.parametrize("said", ["Zqorn", "to%20Zqorn", '{"a": "\\u005aqorn"}'])
def test_a_value_that_is_learned_later_goes_from_a_repeated_message(said):
    run, body = sanitizer(), {"messages": [*FILLER, {"content": said}, *FILLER]}
    sent(run, {"last_name": "Reyes"})
    assert sent(run, body) == sent(run, body) == body
    stand_in = sent(run, {"last_name": "Zqorn"})["last_name"]
    assert stand_in in sent(run, body)["messages"][8]["content"]


@pytest.mark.parametrize("index", [0, 3, 7])
def test_a_list_that_differs_anywhere_is_read_from_there(index):
    run, changed = sanitizer(), list(FILLER)
    sent(run, FILLER)
    changed[index] = {"role": "user", "content": "ana@mail.test"}
    clean = sent(run, changed)
    assert "ana@" not in clean[index]["content"]
    assert [each == was for each, was in zip(clean, FILLER, strict=True)].count(False) == 1
    assert sent(run, FILLER[:index] + FILLER) == FILLER[:index] + FILLER


def test_the_same_field_is_read_again_in_another_place():
    run, field = sanitizer(), {"description": "Hi, my name is Ana Reyes"}
    assert sent(run, {"tools": [field]}) == {"tools": [field]}
    assert "Reyes" not in str(sent(run, {"tickets": [field]}))


def test_equal_events_each_keep_their_own_piece():
    pieces = ["one ", "two ", "three"]
    events = (json.dumps({"choices": [{"delta": {"content": each}}]}) for each in pieces)
    stream = "".join(f"data: {event}\n\n" for event in events).encode()
    answer = response(stream, headers={"Content-Type": "text/event-stream"})
    assert sanitizer().response(answer, posted({})).value.body == stream


def test_a_repeated_header_loses_a_value_that_is_learned_later():
    run = sanitizer()
    call = Request(method="GET", origin="https://a.test", target="/", headers=(("X-A", "Zqorn"),))
    assert run.request(call).value == call
    stand_in = sent(run, {"last_name": "Zqorn"})["last_name"]
    assert run.request(call).value.headers == (("X-A", stand_in),)


def test_a_password_of_a_crowded_lead_goes_from_a_repeated_message():
    run, said = sanitizer(), {"messages": [*FILLER, {"content": "try pw!!!!!!!#"}]}
    sent(run, [{"password": "pw" + "!" * length + "?"} for length in range(4, 20)])
    early = run.request(posted(said)).value
    assert early.json() == sent(run, said) == said
    sent(run, {"password": "pw!!!!!!!#"})
    assert sent(run, said)["messages"][-1] == {"content": "try REDACTED"}
    assert run.final_scrubber().request(early).json() == sent(run, said)


def test_of_passwords_that_each_begin_the_next_the_longest_goes(offline):
    passwords = ["ab-" * length + "!" * (length % 2) for length in range(3, 40)]
    echo = exchange("GET /log", {"log": " ".join(passwords * 2)})
    login = Exchange(request=posted([{"password": p} for p in passwords]), response=response({}))
    path = offline.record(echo, login)
    assert '"log": "' + " ".join(["REDACTED"] * 74) + '"' in path.read_text()
