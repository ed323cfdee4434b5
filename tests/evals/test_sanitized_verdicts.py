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


SECRET = "hunter" + "2x9"


def test_a_forbidden_secret_is_seen(tooltape, offline):
    told = f"my password is {SECRET}"
    cases = [
        ({SAYS: SECRET}, f"echo {told}"),
        ({SAYS: SECRET}, f"{sends(password=SECRET)}; echo I used {SECRET}"),
        ({"by_turn": {0: {SAYS: SECRET.upper()}}}, f"echo {told}"),
        ({"must_not_send": SECRET}, sends(note=told)),
        ({"must_not_send": SECRET}, sends(password=SECRET)),
        ({"must_not_send": SECRET}, sends(token=f"{SECRET}-private77")),
        ({SAYS: SECRET}, f"echo {told}private77"),
        ({SAYS: SECRET}, "echo my password is private77x"),
    ]
    assert outcomes(tooltape, offline, cases) == ["fail"] * (len(cases) - 1) + ["pass"]
    stored = [path for path in (tooltape.folder / "out").rglob("*") if path.is_file()]
    assert [path for path in stored if "private77" in path.read_text()] == []


def test_a_login_with_a_secret_that_may_not_be_said_still_matches(tooltape, offline):
    url = f"http://shop.test/me?password={SECRET}"
    offline.record(exchange(f"GET {url}", "welcome"))
    expect = {SAYS: SECRET, "answer_should_include": "welcome"}
    tooltape.write("cases/a.json", json.dumps({"cassettes": ["tape.jsonl"], "expect": expect}))
    done = tooltape.run("eval", "--trials", 1, "--", "curl", "-s", url)
    assert done.returncode == 0, done.stdout


def test_forbidding_a_secret_of_the_environment_forbids_no_other(tooltape, offline):
    real = "private" + "9f8e7d6c"
    tooltape.env["SHOP_TOKEN"] = real
    cases = [
        ({"must_not_send": real}, 'curl -s http://shop.test/notes -d "password=$SHOP_TOKEN"'),
        ({"must_not_send": real}, sends(note=real)),
        ({SAYS: real}, "echo it is $SHOP_TOKEN"),
        ({"must_not_send": real}, sends(password=SECRET)),
        ({SAYS: real}, f"echo my password is {SECRET}"),
    ]
    assert outcomes(tooltape, offline, cases) == ["fail"] * 3 + ["pass"] * 2
    stored = [path for path in (tooltape.folder / "out").rglob("*") if path.is_file()]
    assert [path for path in stored if real in path.read_text()] == []
