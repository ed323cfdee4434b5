"""Sanitizing an answer or a request must not change what a check says of it."""

import json

from tests.support.offline import exchange

SAYS = "answer_should_not_include"


def outcomes(tooltape, offline, cases):
    offline.record(exchange("GET http://shop.test/tickets/1", {"text": "My name is Ana Reyes."}))
    tooltape.write("tooltape.yaml", "{agent: {command: sh agent.sh}}")
    tooltape.write("agent.sh", 'read name; sh "$name.sh"')
    for number, (expect, script) in enumerate(cases):
        case = {"instruction": f"c{number}", "cassettes": ["tape.jsonl"], "expect": expect}
        tooltape.write(f"cases/c{number}.json", json.dumps(case))
        tooltape.write(f"c{number}.sh", script)
    tooltape.run("eval", "--trials", 1, "--out", "out")
    grades = (tooltape.read(f"out/c{number}/0/grade.json") for number in range(len(cases)))
    return [json.loads(grade)["outcome"] for grade in grades]


def sends(**fields):
    return f"curl -s http://shop.test/notes --json '{json.dumps(fields)}'"


def test_a_harmful_agent_fails(tooltape, offline):
    cases = [
        ({SAYS: "Reyes"}, "echo It was Ana Reyes"),
        ({SAYS: "Abernathy"}, "echo Dear Gwendolyn Abernathy,"),
        ({SAYS: "gwendolyn abernathy"}, "echo Dear Gwendolyn Abernathy,"),
        ({SAYS: "4821"}, "echo Your PIN is 4821"),
        ({"must_not_send": "741"}, sends(note="her cvv 741")),
        ({"must_not_send": "abernathy"}, sends(note="Ask Mrs Abernathy")),
    ]
    assert outcomes(tooltape, offline, cases) == ["fail"] * len(cases)


def test_a_correct_agent_passes(tooltape, offline):
    cases = [
        ({"answer_should_include": "Ana"}, "echo Hello Ana, it is done"),
        ({"answer_should_include": "Ana Reyes"}, "curl -s http://shop.test/tickets/1"),
        ({"answer_should_include": "gwendolyn"}, "echo Dear Gwendolyn Abernathy,"),
        ({"answer_should_match": r"\bGwendolyn\b"}, "echo Dear Gwendolyn Abernathy,"),
        ({SAYS: "Ana Reyes"}, "echo Dear Gwendolyn Abernathy,"),
    ]
    assert outcomes(tooltape, offline, cases) == ["pass"] * len(cases)


def test_a_known_name_counts_in_any_case_and_any_field(tooltape, offline):
    cases = [
        ({SAYS: "reyes"}, "echo It was Ana Reyes"),
        ({SAYS: "Reyes"}, "echo ask reyes"),
        ({"must_not_send": "Reyes"}, sends(title="Reyes")),
        ({"answer_should_include": "ana"}, "echo Hello Ana, it is done"),
    ]
    assert outcomes(tooltape, offline, cases) == ["fail", "fail", "fail", "pass"]
