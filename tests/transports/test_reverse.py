import gzip
import json

import httpx
import pytest

from tooltape.transports.links import LinkStream, links_for
from tooltape.transports.listening import Reverse, own_origins
from tooltape.wire.message import Response


@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_port_stands_for_a_url_with_a_prefix(rig, any_api, proxied, host):
    any_api.routes["*"] = lambda call: [call.seen.headers["Host"], call.seen.target]

    def ask(proxy):
        options = {"proxy": proxy.url if proxied else None, "trust_env": False}
        with httpx.Client(base_url=f"http://{host}:{proxy.port}", **options) as http:
            answers = [http.get("/orders?page=2"), http.post("/refunds"), http.get("/")]
            assert len({id(answer.extensions["network_stream"]) for answer in answers}) == 1
            return [answer.json() for answer in answers]

    live, replayed = rig.both(any_api, ask, reverse=f"{any_api.url}/v1/")
    targets = ["/v1/orders?page=2", "/v1/refunds", "/v1/"]
    assert live == replayed == [[any_api.url.partition("//")[2], target] for target in targets]
    assert [line["request"]["url"] for line in rig.exchanges] == [any_api.url + t for t in targets]


def test_a_reverse_port_is_still_a_proxy_for_other_origins(rig, api, plain_api):
    api.routes["*"], plain_api.routes["*"] = ["first"], ["second"]

    def ask(proxy):
        return [proxy.http.get(url).json() for url in (proxy.url, plain_api.url, proxy.url)]

    assert rig.both(api, ask, reverse=api.url) == ([["first"], ["second"], ["first"]],) * 2


def test_a_tunnel_to_the_reverse_port_itself(rig, api):
    api.routes["*"] = ["first"]
    answers = rig.both(api, lambda p: p.curl("--proxytunnel", p.url).stdout, reverse=api.url)
    assert answers == (b'["first"]',) * 2


def test_a_host_header_does_not_choose_the_origin(rig, api, plain_api):
    api.routes["*"] = ["first"]
    header = f"Host: {plain_api.url.partition('//')[2]}"
    answers = rig.both(
        api, lambda p: p.curl("-H", header, p.url, proxied=False).stdout, reverse=api.url
    )
    assert (answers, plain_api.connections) == ((b'["first"]',) * 2, 0)


@pytest.mark.parametrize("proxied", [False, True])
def test_the_port_as_a_base_url_without_reverse_says_what_to_do(rig, api, proxied):
    for answer in rig.both(api, lambda proxy: proxy.curl(proxy.url, proxied=proxied).stdout):
        assert b"--reverse URL" in answer


def base_url_client(proxy, host="127.0.0.1"):
    return httpx.Client(
        base_url=f"http://{host}:{proxy.port}", trust_env=False, follow_redirects=True
    )


@pytest.mark.parametrize("prefix", ["", "/v1"])
def test_links_and_redirects_lead_back_through_the_port(rig, plain_api, prefix):
    api, root = plain_api, plain_api.url + prefix
    pages = {"Link": f'<{root}/orders?page=2>; rel="next"'}
    moved = {"Location": f"{api.url}/v10/refunds"}
    api.routes = {
        f"GET {prefix}/orders": lambda call: call.reply([call.seen.target], headers=pages),
        f"POST {prefix}/old": lambda call: call.reply(b"", 307, {"Location": f"{prefix}/refunds"}),
        f"POST {prefix}/refunds": lambda call: call.reply(b"", 307, moved),
        "POST /v10/refunds": lambda call: ["Authorization" in call.seen.headers],
    }

    def ask(proxy):
        with base_url_client(proxy, "localhost") as http:
            second = http.get(http.get("/orders").links["next"]["url"])
            return second.json(), http.post("/old", headers={"Authorization": "x"}).json()

    assert rig.both(api, ask, reverse=root) == (([f"{prefix}/orders?page=2"], [True]),) * 2
    assert len(rig.exchanges) == len(api.seen) == 5
    with rig.replay() as proxy:
        assert proxy.http.get(f"{root}/orders").headers["Link"] == pages["Link"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("packed", [False, True])
def test_a_link_in_a_body_is_followed_and_sent_back(rig, plain_api, packed, chunked):
    api, link = plain_api, f"{plain_api.url}/v1/orders/7"
    body = json.dumps({"next": link, "note": f"see {link}"}).replace("/", "\\/").encode()
    body, coding = (gzip.compress(body), [("Content-Encoding", "gzip")]) if packed else (body, [])

    def page(call):
        if chunked:
            call.stream([body[:20], body[20:]], "application/json", coding)
        else:
            call.reply(body, headers=[("Content-Type", "application/json"), *coding])

    api.routes = {"GET /v1/orders": page, "*": ["done"]}

    def ask(proxy):
        with base_url_client(proxy) as http:
            found = http.get("/orders").json()
            assert found == {"next": f"{proxy.url}/orders/7", "note": f"see {link}"}
            order = {"order": found["next"]}
            return http.post(found["next"], json=order, params=order).json()

    assert rig.both(api, ask, reverse=f"{api.url}/v1") == (["done"],) * 2
    assert api.seen[1].json == {"order": link}
    assert httpx.URL(api.seen[1].target).params["order"] == link
    assert rig.exchanges[0]["response"]["json"]["next"] == link

    rig.offline.settings = {"sandbox": [api.url]}
    with rig.replay(reverse=f"{api.url}/v1") as proxy:
        assert ask(proxy) == ["done"]
    assert rig.steps("url")[1].startswith(link)
    assert api.seen[3].json == {"order": link}


def test_a_link_that_is_quoted_to_another_host_matches_on_another_port(rig, api, plain_api):
    api.routes["*"], plain_api.routes["*"] = {"self": f"{api.url}/7"}, ["read"]

    def ask(proxy):
        return proxy.http.post(plain_api.url, json=proxy.http.get(proxy.url).json()).json()

    assert rig.both(api, ask, reverse=api.url) == (["read"],) * 2
    assert rig.exchanges[1]["request"]["json"] == api.routes["*"]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("https://API.shop.test:443/v1?a", "http://127.0.0.1:8080?a"),
        ("https://api.shop.test", "http://127.0.0.1:8080/_tooltape/root"),
        ("https://api.shop.test:8443/v1", None),
        ("https://api.shop.test.other.test/v1", None),
        ("https://api.shop.test@other.test/v1", None),
    ],
)
def test_a_stream_is_rewritten_wherever_it_is_cut(given, sent):
    links = links_for(Reverse.parse("https://api.shop.test/v1"), own_origins(8080), "api.shop.test")
    body, expected = (f"data: {url}\n\n".encode() for url in (given, sent or given))
    for cut in range(1, len(body)):
        stream = LinkStream(Response(status=200), links.text_for_client)
        assert stream.feed(body[:cut]) + stream.feed(body[cut:]) == expected


def test_an_xml_namespace_is_no_link():
    links = links_for(Reverse.parse("https://api.shop.test"), own_origins(8080), "api.shop.test")
    xml = b'<a xmlns="https://api.shop.test/a" xmlns:b="https://api.shop.test/b" href="%s/c"/>'
    body, expected = xml % b"https://api.shop.test", xml % b"http://127.0.0.1:8080"
    head = Response(status=200, headers=(("Content-Type", "text/xml"),))
    for cut in range(1, len(body)):
        stream = LinkStream(head, links.text_for_client)
        assert stream.feed(body[:cut]) + stream.feed(body[cut:]) == expected
