"""Bodies and framing: each check runs against the recorder, then against the replayer."""

import gzip
import json
import zlib

import brotli
import pytest
import zstandard

from tests.support.offline import exchange, response

EMAIL = "mia.li.of.the.long.name@customer-mail.com"
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstandard.compress,
}


def test_each_client_reads_and_writes(rig, any_api, client):
    any_api.routes["*"] = lambda call: call.reply(b"got " + call.seen.body)
    url = f"{any_api.url}/things"
    live, replayed = rig.both(
        any_api, lambda proxy: [proxy.fetch(client, url), proxy.fetch(client, url, b"a=1")]
    )
    assert live == replayed == [b"got ", b"got a=1"]


def test_the_length_is_that_of_the_sanitized_body(rig, api):
    api.routes["*"] = {"email": EMAIL}
    live, replayed = rig.both(api, lambda proxy: proxy.http.get(api.url))
    assert live.json() == {"email": EMAIL}
    assert len(live.content) != len(replayed.content) == int(replayed.headers["content-length"])


@pytest.mark.parametrize("coding", CODINGS)
def test_content_codings_in_both_directions(rig, api, coding):
    packed = CODINGS[coding](json.dumps({"email": EMAIL}).encode())
    headers = {"Content-Encoding": coding, "Content-Type": "application/json"}
    api.routes["*"] = lambda call: call.reply(call.seen.body, headers=headers)

    def ask(proxy):
        with proxy.http.stream("POST", api.url, content=packed, headers=headers) as answer:
            return answer.headers.get("content-encoding"), b"".join(answer.iter_raw())

    live, (label, body) = rig.both(api, ask)
    assert live == (coding, packed)
    assert (label, json.loads(body)) == (None, {"email": EMAIL})
    stored = rig.exchanges[0]
    assert stored["request"]["json"] == stored["response"]["json"] != {"email": EMAIL}


@pytest.mark.parametrize("label", ["gzip", "utf-8"])
def test_a_plain_body_with_a_false_coding(rig, offline, label):
    offline.record(exchange("GET /a", response({"n": 1}, headers={"Content-Encoding": label})))
    with rig.replay() as proxy:
        assert proxy.http.get("https://api.shop.test/a").json() == {"n": 1}


def test_answers_without_a_body_leave_the_connection_usable(rig, any_api):
    any_api.routes |= {
        "HEAD /file": lambda call: call.reply(headers={"Content-Length": 900}),
        "HEAD /events": lambda call: call.stream([], finish=False),
        "DELETE /file": lambda call: call.reply(status=204),
        "GET /next": {"n": 3},
    }

    def ask(proxy):
        lines = [line.split() for line in any_api.routes]
        answers = [proxy.http.request(method, any_api.url + path) for method, path in lines]
        assert len({id(answer.extensions["network_stream"]) for answer in answers}) == 1
        return [(a.status_code, a.headers.get("content-length"), a.content) for a in answers]

    live, replayed = rig.both(any_api, ask)
    assert live == replayed
    assert live == [(200, "900", b""), (200, None, b""), (204, None, b""), (200, "8", b'{"n": 3}')]


def test_binary_is_exact_and_counted_as_not_inspected(rig, api):
    blob = bytes.fromhex("ff d8 3d 00 26 80")
    api.routes["*"] = lambda call: call.reply(call.seen.body)
    assert rig.both(api, lambda proxy: proxy.fetch("httpx", api.url, blob)) == (blob, blob)
    assert rig.tally.uninspected == 2


@pytest.mark.parametrize(("charset", "word"), [("iso-8859-1", "Grüße"), ("gbk", "你好")])
def test_text_is_sanitized_and_served_in_its_charset(rig, api, charset, word):
    headers = {"Content-Type": f"text/plain; charset={charset}"}
    api.routes["*"] = lambda call: call.reply(f"{word} {EMAIL}".encode(charset), headers=headers)
    _, replayed = rig.both(api, lambda proxy: proxy.http.get(api.url).content.decode(charset))
    assert replayed.startswith(f"{word} ")
    assert "@" in replayed
    assert EMAIL not in replayed


def test_a_run_in_the_c_locale(tooltape, api):
    api.routes["*"] = lambda call: call.reply('{"word":"你好"}'.encode())
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for server in (tooltape.record, tooltape.replay):
        with server(env=env) as proxy:
            assert proxy.http.post(api.url, json={"q": "Grüße"}).json() == {"word": "你好"}
    assert tooltape.steps()[0]["arguments"] == {"q": "Grüße"}


def test_an_upload_matches_however_it_is_chunked(rig, api):
    api.routes["*"] = lambda call: call.reply(call.seen.body)
    uploads = iter([[b"ab", b"cd"], [b"a", b"bcd"]])
    answers = rig.both(api, lambda proxy: proxy.http.post(api.url, content=iter(next(uploads))))
    assert [answer.content for answer in answers] == [b"abcd", b"abcd"]


def test_100_continue_comes_at_once_and_the_write_is_still_blocked(rig, api):
    for server in (lambda: rig.record(block_writes=True), rig.replay):
        with server() as proxy, proxy.tunnel(api.url) as line:
            line.sendall(
                b"POST /a HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
            )
            assert line.recv(4096).startswith(b"HTTP/1.1 100 ")
            line.sendall(b"{}")
            assert line.recv(4096).startswith(b"HTTP/1.1 501 ")
    assert api.connections == 0


def test_two_cookies_keep_their_order_and_attributes(rig, api):
    cookies = ["b=1; Path=/; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "a=2; Secure; HttpOnly"]
    api.routes["*"] = lambda call: call.reply(headers=[("Set-Cookie", c) for c in cookies])
    live, replayed = rig.both(api, lambda p: p.http.get(api.url).headers.get_list("set-cookie"))
    assert live == cookies
    assert [(c[:2], c.partition(";")[2]) for c in replayed] == [
        (c[:2], c.partition(";")[2]) for c in cookies
    ]


def test_numbers_keep_their_text(rig, api):
    body = b'{"a":9007199254740993,"b":19.90,"c":1e1000}'
    api.routes["*"] = lambda call: call.reply(body, headers={"Content-Type": "application/json"})
    assert rig.both(api, lambda proxy: proxy.fetch("httpx", api.url, body)) == (body, body)


def test_trailers_do_not_hang_the_client(rig, api):
    def with_trailer(call):
        call.stream([b"done"], "text/plain", finish=False)
        call.wfile.write(b"0\r\nX-Took: 3\r\n\r\n")

    api.routes["*"] = with_trailer
    assert rig.both(api, lambda proxy: proxy.fetch("httpx", api.url)) == (b"done", b"done")


def test_an_interim_answer_is_not_taken_for_the_answer(rig, api):
    def with_hints(call):
        call.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
        call.reply(b"done")

    api.routes["*"] = with_hints
    assert rig.both(api, lambda proxy: proxy.fetch("httpx", api.url)) == (b"done", b"done")


def test_large_bodies_urls_and_headers(rig, plain_api):
    plain_api.routes["*"] = lambda call: {"bytes": len(call.seen.body)}
    url, body = f"{plain_api.url}/?q={'q' * 9000}", b"\xff" * (2**20 + 1)
    headers = {"X-Long": "v" * 9000}

    def ask(proxy):
        many = {f"X-{n}": "v" for n in range(200 if rig.cassette.exists() else 0)}
        return proxy.http.post(url, content=body, headers=headers | many).json()

    assert rig.both(plain_api, ask) == ({"bytes": len(body)},) * 2


def test_paths_travel_as_they_were_sent(rig, any_api):
    any_api.routes["*"] = lambda call: call.reply(call.requestline.split()[1].encode())
    paths = ["/projects/a%2Fb", "/projects/a/b", "/x/../projects/a/b", "//twice"]
    live, replayed = rig.both(
        any_api,
        lambda proxy: [proxy.curl("--path-as-is", any_api.url + p).stdout.decode() for p in paths],
    )
    assert live == replayed == paths


def test_neither_server_adds_or_rewrites_headers(rig, api):
    headers = {"alt-svc": 'h3=":443"', "content-length": "2"}
    api.routes["*"] = lambda call: call.reply(b"ok", headers=headers)
    live, replayed = rig.both(api, lambda p: dict(p.http.get(p.url).headers), reverse=api.url)
    assert live == replayed == headers


def test_half_an_emoji_does_not_hide_a_secret(rig, api):
    secret = "-".join(["open", "sesame"])
    api.routes["*"] = {"password": secret, "cut": "\ud83d"}
    live, replayed = rig.both(api, lambda proxy: proxy.http.get(api.url).json())
    assert (live, replayed["cut"]) == (api.routes["*"], "\ufffd")
    assert secret not in rig.cassette.read_text()
