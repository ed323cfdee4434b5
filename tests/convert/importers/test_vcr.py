import base64
import gzip

import pytest

from tests.support.importing import imported
from tooltape.errors import TooltapeError

ZIPPED = base64.b64encode(gzip.compress(b'{"id":7}')).decode()
SENT = "method: POST, uri: 'https://api.shop.test/a'"
REQUEST = f"""{{{SENT}, body: '{{"n":1}}'}}"""
RESPONSE = """{status: {code: 201}, headers: {X-A: [b]}, body: {string: '{"id":7}'}}"""


def tape(request=REQUEST, response=RESPONSE):
    return f"interactions:\n- request: {request}\n  response: {response}\n"


SHAPES = {
    "today": tape(),
    "json": """{"interactions": [{"request": {"method": "POST", "uri": "https://api.shop.test/a",
        "body": {"n": 1}}, "response": {"status": {"code": 201}, "headers": {"X-A": "b"},
        "body": {"string": "{\\"id\\":7}"}}}]}""",
    "before 1.0": """
- request: !!python/object:vcr.request.Request
    {method: POST, protocol: https, host: api.shop.test, port: 443, path: /a, body: '{"n":1}',
     headers: !!python/object/apply:__builtin__.frozenset [[!!python/tuple [accept, '*/*']]]}
  response: {status: {code: 201}, headers: ["X-A: b\\r\\n"],
     body: {string: !!python/unicode '{"id":7}'}}""",
    "parsed_body": tape(
        f"{{{SENT}, parsed_body: {{n: 1}}}}",
        "{status: {code: 201}, headers: {X-A: [b]}, parsed_body: {id: 7}}",
    ),
    "httpx": tape(
        response="""{status_code: 201, content: '{"id":7}',
          headers: {X-A: [b], Content-Encoding: [gzip]}}"""
    ),
    "binary, with its coding filtered out": tape(
        response=f"""{{status: {{code: 201}}, headers: {{X-A: [!!binary Yg==]}},
          body: {{string: !!binary {ZIPPED}}}}}"""
    ),
    "pickled": tape(
        f"""{{{SENT}, body: !!python/object/new:_io.BytesIO
          {{state: !!python/tuple [!!binary eyJuIjoxfQ==, 0, null]}}}}""",
        RESPONSE.replace("X-A:", "? !!python/object/new:multidict.istr [X-A] :"),
    ),
    "langchain": f"requests: [{REQUEST}]\nresponses: [{RESPONSE}]",
    "ruby": """
http_interactions:
- request: {method: post, uri: 'https://api.shop.test/a', body: {string: '{"n":1}'}}
  response: {status: {code: 201}, headers: {X-A: [!binary Yg==]},
    body: {encoding: ASCII-8BIT, base64_string: eyJpZCI6N30=}}
  recorded_at: Tue, 01 Nov 2011 04:58:44 GMT""",
    "go": tape(
        response="""{code: 201, status: 201 Created, headers: {X-A: [b]}, body: '{"id":7}'}"""
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_exchange(offline, shape):
    _, skipped = imported(offline, SHAPES[shape])
    replay = offline.replay()
    assert not skipped
    assert replay.call("POST /a", b'{"n":1}').source == "recorded"
    answer = replay.answer
    assert (answer.status, answer.headers, answer.body) == (201, (("X-A", "b"),), b'{"id":7}')


def test_a_tag_is_never_called(offline):
    folder = offline.folder / "made"
    body = f"!!python/object/apply:os.mkdir ['{folder}']"
    (exchange,), _ = imported(offline, tape(f"{{{SENT}, body: {body}}}"))
    assert exchange.request.body == str(folder).encode()
    assert not folder.exists()


DOUBLINGS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "not a recording"),
        ("name: shop", "not a recording"),
        ("interactions: []", "nothing to import"),
        ("interactions: [{request: {}}]", "1 skipped: its entry is malformed"),
        ('{"log":\n{"entries": [', ":2: broken JSON"),
        ("interactions:\n- a: b\n c: d", ":3: broken YAML"),
        (b"\x89PNG\0\xff", "neither JSON nor YAML"),
        (gzip.compress(b"interactions: []", mtime=0)[:-9], "gzip data is cut"),
        (b"PK\x03\x04", "ZIP archive"),
        pytest.param("a: " + "[" * 500, "nested over the limit", id="deep"),
        pytest.param(DOUBLINGS, "aliases expand", id="aliases"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(offline, content, problem):
    with pytest.raises(TooltapeError, match=problem):
        imported(offline, content)
    assert [path.name for path in offline.folder.iterdir()] == ["recording"]
