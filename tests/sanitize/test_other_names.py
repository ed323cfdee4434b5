"""Values whose telling name is unusual, or stands elsewhere: in a GraphQL document, or a route."""

import json
from urllib.parse import urlencode

import pytest

from tests.support.offline import exchange, request

SECRET = "".join(["hunter", "Two22"])
LOGIN = "query($p:String!){login(password:$p){ok}}"


def graphql(query, **variables):
    return request("POST /graphql", {"query": query, "variables": variables})


def by_get(query, **variables):
    return request(
        "GET /graphql?" + urlencode({"query": query, "variables": json.dumps(variables)})
    )


@pytest.mark.parametrize(
    ("sent", "value"),
    [
        (graphql(LOGIN, p=SECRET), SECRET),
        (by_get(LOGIN, p=SECRET), SECRET),
        (request("POST /graphql", [{"query": LOGIN, "variables": {"p": SECRET}}]), SECRET),
        (graphql("query($password:String){a(b:$password){ok}}", password=SECRET), SECRET),
        (graphql("query($c:Code){a(pin:$c){ok}}", c=[739_184]), "739184"),
        (graphql("query($x:X){a(patient:$x){ok}}", x={"name": "欧阳娜娜"}), "欧阳娜娜"),
        (graphql("query($n:S){...F} fragment F on Q{a(by:{lastName:$n})}", n="Quack"), "Quack"),
        (graphql('query($d:S="1950-02-03"){a(dob:$d)}'), "1950-02-03"),
        (graphql(f'{{a(password:"""{SECRET}""",pin:739184){{ok}}}}'), SECRET),
        (graphql("# for dana@clinic.org\n{a}"), "dana@clinic.org"),
    ],
)
def test_a_graphql_value_goes_by_the_argument_that_takes_it(offline, sent, value):
    offline.settings = {"sanitize": {"secret": ["pin"]}}
    assert value not in offline.record(exchange(sent, {"data": {}})).read_text()
    step = offline.replay().call(sent)
    assert (step.source, step.effect) == ("recorded", "read")
    assert value not in repr(step)


def test_what_follows_a_secret_in_a_minified_document_still_counts(offline):
    query = "mutation($token:String!){pay(token:$token,amount:%d){ok}}"
    offline.record(exchange(graphql(query % 5, token=SECRET), {"data": {}}))
    replay = offline.replay()
    assert replay.call(graphql(query % 5, token="dummy")).tool == "pay"
    assert replay.call(graphql(query % 500, token=SECRET)).source == "miss"


def test_an_answer_goes_by_the_fields_behind_its_aliases(offline):
    sent = graphql("{me{t:accessToken who:firstName what:plan}}")
    answer = {"data": {"me": {"t": SECRET, "who": "Bartholomew", "what": "gold"}}}
    text = offline.record(exchange(sent, answer)).read_text()
    assert SECRET not in text
    assert "Bartholomew" not in text
    assert offline.replay().call(sent).result["me"]["what"] == "gold"


@pytest.mark.parametrize(
    ("route", "value", "other"),
    [
        ("/reset/{token}", SECRET, "another1"),
        ("/people/{last_name}/visits", "Quackenbush", "Pumpernickel"),
        ("/born/{dob}.json", "1948-11-23", "1948-11-24"),
        ("/charts/{mrn}", "M7391846", "M7391847"),
        ("/cards/{pin}", "739184", "739185"),
    ],
)
def test_a_routes_parameter_is_a_field(offline, route, value, other):
    offline.settings = {
        "tools": {"look": {"route": f"GET {route}"}},
        "sanitize": {"secret": ["pin"], "personal": ["mrn"]},
    }

    def line(text):
        return f"GET {route[: route.index('{')]}{text}{route.partition('}')[2]}?page=2"

    assert value not in offline.record(exchange(line(value), {"ok": True})).read_text()
    replay = offline.replay()
    found, missed = replay.call(line(value)), replay.call(line(other))
    assert (found.tool, found.source, missed.source) == ("look", "recorded", "miss")
    assert value not in repr([found, missed])
    assert other not in repr(missed)
    stand_in = next(text for name, text in found.arguments.items() if name != "page")
    assert offline.replay().call(line(stand_in)).source == "recorded"


def test_the_agents_own_key_in_a_path_does_not_count(offline):
    offline.settings = {"tools": {"rate": {"route": "GET /v6/{api_key}/rates/{code}"}}}
    assert SECRET not in offline.record(exchange(f"GET /v6/{SECRET}/rates/EUR", {})).read_text()
    replay = offline.replay()
    assert replay.call("GET /v6/dummy/rates/EUR").source == "recorded"
    assert replay.call("GET /v6/dummy/rates/CNY").source == "miss"


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ({"telecom": [{"system": "phone", "value": "(03) 5555 6473"}]}, "5555 6473"),
        ({"ssn": {"system": "urn:oid:2.16", "value": "078051120"}}, "078051120"),
        ({"guardian": {"name": "Ignatius Quackenbush"}}, "Quackenbush"),
        ({"验证码": "9182736"}, "9182736"),
        *(({field: "张三丰"}, "张三丰") for field in ("户名", "患者", "收款人", "紧急联系人")),
    ],
)
def test_the_fields_of_clinics_and_banks(offline, body, value):
    assert value not in offline.record(exchange("GET /x", body)).read_text()
