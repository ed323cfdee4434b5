"""One URL with many operations, as DynamoDB, SQS and SOAP have."""

import pytest

from tests.support.offline import ORIGIN, exchange, request
from tooltape.tools.catalog import Catalog
from tooltape.tools.selection import name_fits
from tooltape.tools.settings import ToolSettings

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def target(action, path="/"):
    return request(f"POST {path}", {"id": 7}, {"X-Amz-Target": f"DynamoDB_20120810.{action}"})


def form(action, path="/"):
    return request(f"POST {path}", f"Action={action}&id=7".encode(), FORM)


def query(action):
    return request(f"POST /?Action={action}&id=7")


def envelope(element):
    return f"<s:Envelope><s:Body><m:{element}/></s:Body></s:Envelope>".encode()


def soap(action, element=None):
    headers = {"Content-Type": "text/xml", "SOAPAction": f'"http://shop.test/{action}"'}
    return request("POST /", envelope(element or action), headers)


def soap_12(action):
    headers = {"Content-Type": f'application/soap+xml; action="urn:{action}"'}
    return request("POST /", envelope(action), headers)


def catalog(**tools):
    return Catalog(ToolSettings.model_validate({"tools": tools}))


STYLES = pytest.mark.parametrize("send", [target, form, query, soap, soap_12])


@STYLES
def test_each_action_is_a_tool_that_also_answers_to_its_url(send):
    get, put = (catalog().read(send(action)).name for action in ("GetItem", "PutItem"))
    assert get != put
    assert [name_fits(name, ["PutItem"]) for name in (get, put)] == [False, True]
    assert all(name_fits(name, ["POST api.shop.test/"]) for name in (get, put))


@STYLES
@pytest.mark.parametrize(
    "tools",
    [
        {"GetItem": {"effect": "read"}},
        {"get_item": {"effect": "read"}},
        {"look": {"route": f"POST {ORIGIN}/?Action=GetItem", "effect": "read"}},
        {"get_item": {"route": "POST /", "effect": "read"}, "scan": {"route": "POST /"}},
        {"GetItem": {"effect": "read"}, "others": {"route": "POST /"}},
    ],
)
def test_a_declaration_is_of_its_action_alone(offline, send, tools):
    offline.settings["tools"] = tools
    offline.record(exchange(send("GetItem"), 1), exchange(send("PutItem"), 2))
    run = offline.replay()
    get, put = run.call(send("GetItem")), run.call(send("PutItem"))
    assert (get.tool, get.effect, get.result) == (next(iter(tools)), "read", 1)
    assert (put.effect, put.committed, put.result) == ("write", True, 2)


def test_the_default_name_of_a_declared_action_leads_to_its_new_one():
    old = catalog().read(target("GetItem")).name
    assert old == "POST api.shop.test/ DynamoDB_20120810.GetItem"
    assert catalog(get_item={}).renamed(old) == "get_item"
    assert catalog().renamed(old) is None
    assert catalog(**{old: {"effect": "read"}}).read(target("GetItem")).effect == "read"


def test_an_action_in_json_is_data():
    assert catalog().read(request("POST /", {"Action": "Allow"})).name == "POST api.shop.test/"


@pytest.mark.parametrize(
    ("sent", "goes_out"),
    [
        (target("GetItem"), True),
        (soap("GetItem"), True),
        (form("Describe"), True),
        (target("GetItem", "/refunds"), False),
        (request("DELETE /?Action=GetItem"), False),
        (soap("GetItem", "DeleteItem"), False),
        (form("DeleteItem", "/?Action=Describe"), False),
        (form("Describe&Action=DeleteItem"), False),
        (form("Describe&Action=Delete-Item"), False),
        (target("GetItem", "/?Action=DeleteItem"), False),
    ],
)
def test_an_action_in_doubt_stays_off_a_live_origin(offline, sent, goes_out):
    describe = {"route": "POST /?Action=Describe", "effect": "read"}
    offline.settings = {"live": ORIGIN, "tools": {"GetItem": {"effect": "read"}, "d": describe}}
    run = offline.replay()
    run.call(sent)
    assert (run.permit is not None) is goes_out
