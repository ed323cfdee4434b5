from mitmproxy import flow
from mitmproxy.io import tnetstring
from mitmproxy.test import tflow

from tests.support.importing import imported


def dump(*flows):
    return b"".join(tnetstring.dumps(item.get_state()) for item in flows)


def test_flows_keep_their_name_body_time_and_failure(offline):
    answered, refused, cut = tflow.tflow(resp=True), tflow.tflow(), tflow.tflow(resp=True)
    answered.request.host = "192.0.2.1"
    answered.request.headers["Host"] = "api.shop.test"
    answered.response.encode("gzip")
    refused.error = flow.Error("[Errno 111] Connection refused")
    cut.error, cut.response.raw_content = flow.Error("peer closed connection"), None
    exchanges, skipped = imported(offline, dump(answered, refused, cut))
    assert not skipped
    assert [e.ending for e in exchanges] == ["complete", "unreachable", "reset"]
    first = exchanges[0]
    assert (first.request.url, first.response.body) == ("http://api.shop.test:22/path", b"message")
    assert (first.started_at, first.duration_ms) == ("1999-12-31T23:00:00.000Z", 3000)


def test_one_bad_flow_costs_no_other(offline):
    good, streamed = tflow.tflow(resp=True), tflow.tflow(resp=True)
    streamed.response.raw_content = None
    future = tnetstring.dumps({**good.get_state(), "version": 999})
    older = tnetstring.dumps({**good.get_state(), "version": 20})
    others = dump(tflow.ttcpflow(), tflow.twebsocketflow(), streamed)
    exchanges, skipped = imported(offline, future + others + older + dump(good)[:-40])
    assert len(exchanges) == 1
    assert skipped == {
        "the installed mitmproxy cannot read its flow format version": 1,
        "it is a WebSocket or another protocol than HTTP": 2,
        "the file lacks the body of its response": 1,
        "the file is cut short or corrupt from there on": 1,
    }
