import httpx
import pytest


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
