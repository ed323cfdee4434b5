"""CPU time to sanitize hostile inputs of size n and 4n. Linear work gives 4, quadratic work 16.

Usage: python -m benchmarks.linear_sanitizing [PART_OF_A_NAME]
"""

import base64
import gc
import gzip
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import aws_frames
from tooltape.wire.codings import unwrap
from tooltape.wire.limits import BodyTooLargeError
from tooltape.wire.message import Request, Response

N = 20_000
WORST_ALLOWED = 8.0
_MEASURABLE_S = 0.004
_LARGEST_N = 16 * N


def posted(content="", media="application/json", headers=(), target="/"):
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    headers = (("Content-Type", media), *headers)
    return Request(
        method="POST", origin="https://api.test", target=target, headers=headers, body=content
    )


def repeated(pattern, n):
    """`a«b»c` is `a`, then `b` again and again up to n characters, then `c`."""
    head, _, rest = pattern.partition("«")
    unit, _, tail = rest.partition("»")
    return head + unit * (n // len(unit)) + tail


TEXTS = [
    # E-mail addresses, names, numbers, addresses, dates
    *("«a»@", "«a.»@", "«a@»", "a@«a.»", "a@«a-»", "«a'»@", "«Ab Cd <»@", "«Ab »<a@", "«, Ab Cd»@"),
    *("«1»", "«1 »", "«1-»", "«1.»", "«+1»", "+«1 (»", "«4111 »", "«DE89 »", "«2001:»", "«１３»"),
    *("«1 Oak »", "«建国路1»", "«born on »1", "dob« »1", "«AB 12 »", "«a@b.co »"),
    *("«my name is Ab Cd »", "«password is AES-256 »", "password is «MD5-»"),
    # Secrets by shape and by label
    *("«sk-»", "«sk-a »", "«eyJaaaaaaaa.»", "«.eyJaaaaaaaa»", "«ya29.»", "«SG.»", "«pi_a_»"),
    *("«-----BEGIN PRIVATE KEY-----»", "-----BEGIN PRIVATE KEY-----«a----»", "«Bearer a»"),
    *("«Basic YTpi»", "«password is »", "«密码是»", "«12345678:AA»", "«a=»", "«a:»", '«a="»'),
    *('a="«\\a»', "«password=»", '«password:"»', "«first name: A »", "«address: 1 »", "«a-»="),
    # URLs, forms, escapes, base64
    *("«a://»", "«http://a/?u=»", "http://«a:»@", "http://a/«.»", "«/a»", "«/services/Ta»"),
    *("/?«a=1&»", "/?«&amp;»", "«a=1&» ", "a«[b]»=1&c=1", "«%41»", "«%25»", "«%C3»", "«\\n»"),
    *("«\\u0041»", "«\\»", "«&#1»", "«&amp;»", "«%41\\n&lt;»", "«YWFh»", "data:«a;»", "«YWFh\n»"),
    # Markup, tables, JSON
    *("«<»/>", "«<a>»</a>", "«<a »/>", "«<value>1»</a>", "«<a><name>A b»</a>", "«<a></b>»"),
    *("<a«  »/>", '<a« b="»/>', "<a« b=»/>", "<a« b='1'»/>", "<a/>«<![CDATA[»", "<a/>«&a»;"),
    *("«a,»", "«a,»a\n", 'a,b\n«",»', 'a,b\n«""»', 'a,b\n«,"""»', 'a,b\n1,2«\n"»a', "a,b\n«1,2\n»"),
    *("«[»", '«{"a":»', '["«\\ud83d»"]', "[«1,»1]", "« »a", "«\n»a"),
]
FIELDS = ("address", "street", "phone", "card_number", "dob", "iban", "ssn", "first_name", "token")
FIELD_TEXTS = ("« »1", "«1 »a", "«#a»", "1 #«1»!", "«Suite 1, »", "«北京市»", "«a »")
STREAMS = (
    *("«data: a\n\n»", "«data: a\n»", "«\r»", "«: a\n»", "«data: {\n\n»"),
    '«data: {"delta":{"text":"a"}}\n\n»',
)


def _many(n, make, size=30):
    return [make(i) for i in range(n // size)]


def _word(number):
    return "".join(chr(97 + int(digit)) for digit in f"{number:05}").capitalize()


def _passwords(n, make, text):
    """Half of the input is passwords of all lengths, and half is what looks like their start."""
    passwords = [{"password": make(length)} for length in range(3, int(n**0.5))]
    return posted([passwords, text * (n // 2 // len(text))])


def _near_passwords(n, make, pieces):
    """The same, with a text that never repeats itself."""
    passwords = [{"password": make(length)} for length in range(3, int(n**0.5))]
    return posted([passwords, "".join(Random(0).choices(pieces, k=n // 4))])


def _parts(n):
    part = '--b\r\nContent-Disposition: form-data; name="token"\r\n\r\nabcdef\r\n'
    return posted(part * (n // len(part)) + "--b--\r\n", "multipart/form-data; boundary=b")


def _frames(headers, frames):
    frame = aws_frames.Frame(
        (aws_frames.FrameHeader(b"a", aws_frames.STRING, b"b"),) * headers, b"{}"
    )
    return posted(aws_frames.join_frames([frame] * frames), aws_frames.MEDIA_TYPE)


def _encoded_again_and_again(n):
    text = b"a" * 30
    while len(text) < n:
        text = base64.b64encode(text)
    return posted([text[:n].decode()])


def _deltas(texts):
    events = (f"data: {json.dumps({'delta': {'text': text}})}\n\n" for text in texts)
    return posted("".join(events), "text/event-stream")


CASES: dict[str, Callable[[int], Request]] = {
    **{f"text {p!r}": lambda n, p=p: posted({"note": repeated(p, n)}) for p in TEXTS},
    **{
        f"{field} {p!r}": lambda n, field=field, p=p: posted({field: repeated(p, n)})
        for field in FIELDS
        for p in FIELD_TEXTS
    },
    **{f"key {p!r}": lambda n, p=p: posted({repeated(p, n): 1}) for p in ("«a»", "«aB»", "«a_»")},
    **{
        f"{name} {p!r}": lambda n, name=name, p=p: posted(headers=[(name, repeated(p, n))])
        for name in ("Cookie", "Set-Cookie", "Authorization")
        for p in ("«=»", "«a=1;»", "Basic« »", '«="»')
    },
    **{
        f"events {p!r}": lambda n, p=p: posted(repeated(p, n), "text/event-stream") for p in STREAMS
    },
    "passwords with one first word": partial(
        _passwords, make=lambda length: "pw-" + "7" * length, text="pw "
    ),
    "passwords of one word": partial(
        _passwords, make=lambda length: "pw" + "!" * length, text="pw "
    ),
    "passwords that start each other": partial(
        _passwords, make=lambda length: "1-" * length, text="1-"
    ),
    "passwords that start each other, among near misses": partial(
        _near_passwords, make=lambda length: "1-" * length, pieces=["1-"] * 9 + ["2-"]
    ),
    "passwords that end each other, among near misses": partial(
        _near_passwords, make=lambda length: "-!" * length + "p", pieces=["-!", "p-", "p!"]
    ),
    "many passwords with one first word": lambda n: posted(
        [_many(n, lambda i: {"password": f"pw-{i}" + "!" * (i % 50)}, 90), "pw-1 " * (n // 10)]
    ),
    "many streets with one number": lambda n: posted(
        _many(n, lambda i: {"street": f"1 {_word(i)}{'a' * (i % 40)} Road", "n": f"1 of {i}"}, 90)
    ),
    "a long password beside its start": lambda n: posted(
        {"password": "a " * (n // 4) + "!", "note": "a " * (n // 4)}
    ),
    "a name that gives orders": lambda n: posted(
        {"first_name": "Mark", "note": repeated("«Mark the ticket. »", n)}
    ),
    "many names": lambda n: posted(_many(n, lambda i: {"first_name": _word(i)})),
    "many e-mail addresses": lambda n: posted(_many(n, lambda i: f"a.{i}@shop.test")),
    "many IP addresses": lambda n: posted(_many(n, lambda i: f"10.0.{i // 250}.{i % 250}")),
    "many birth dates": lambda n: posted(
        _many(n, lambda i: {"dob": f"{1950 + i // 336}-{i // 28 % 12 + 1:02}-{i % 28 + 1:02}"})
    ),
    "a long key over many items": lambda n: posted({"a_" * (n // 4): ["123456"] * (n // 18)}),
    "a long path over many fields": lambda n: posted(
        [{"name": "A b"}] * (n // 30), target="/" + "a_" * (n // 4)
    ),
    "many siblings": lambda n: posted(
        dict(_many(n, lambda i: ("name" + f"{i:b}".replace("0", "_").replace("1", "-"), "A b")))
    ),
    "one address in a long stream": lambda n: _deltas(
        ["a@shop.test ", *_many(n, lambda i: f"{_word(i)} " * 10, 90), "b@shop.test"]
    ),
    "wide rows": lambda n: posted({"columns": ["token"] * (n // 18), "rows": [["ab"] * (n // 18)]}),
    "a long event type over many fields": lambda n: posted(
        "data: "
        + json.dumps({"type": "a" * (n // 2), **{str(i): {"text": ""} for i in range(n // 40)}})
        + "\ndata: \n\n" * 2,
        "text/event-stream",
    ),
    "deltas full of addresses": lambda n: _deltas(_many(n, lambda i: f"a{i}@shop.test " * 4, 90)),
    "many parts": _parts,
    "many frames": lambda n: _frames(0, n // 18),
    "many frame headers": lambda n: _frames(n // 6, 1),
    "many gzip members": lambda n: posted(
        gzip.compress(b"a") * (n // 2), headers=[("Content-Encoding", "gzip")]
    ),
    "base64 of base64": _encoded_again_and_again,
}


def seconds(request: Request) -> float:
    """All that a run does with a message: sanitize it, restore its echo, and look back."""
    sanitizer = Sanitizer(SanitizeSettings(), StandIns(Key(b"benchmark"), Traffic.REPLAY))
    start = time.process_time()
    with suppress(BodyTooLargeError):
        clean = sanitizer.request(unwrap(request)).value
        sanitizer.restore(Response(status=200, headers=clean.headers, body=clean.body))
        sanitizer.final_scrubber().request(clean)
    return time.process_time() - start


def measure(make: Callable[[int], Request]) -> tuple[float, float, int]:
    """The ratio, the seconds at 4n, and n, which grows until the clock can tell."""
    n = N
    while (small := seconds(make(n))) < _MEASURABLE_S and n < _LARGEST_N:
        n *= 4
    large = seconds(make(4 * n))
    if large > 5 * small:  # perhaps another process had the cache
        small, large = min(small, seconds(make(n))), min(large, seconds(make(4 * n)))
    return large / small, large, n


def main() -> int:
    gc.disable()
    gc.freeze()
    seconds(posted({"first_name": "Mia", "姓名": "王伟", "note": "+1 415 555 0132"}))  # imports
    results = {}
    for name, make in CASES.items():
        if all(word in name for word in sys.argv[1:]):
            results[name] = ratio, large, n = measure(make)
            print(f"{ratio:5.1f}  {large * 1000:8.1f} ms at {4 * n:>9,}  {name}", flush=True)
            gc.collect()
    worst = max(results, key=lambda name: results[name][0])
    print(f"{len(results)} inputs; the worst ratio is {results[worst][0]:.1f}, for {worst}")
    return int(results[worst][0] > WORST_ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
