"""Whatever is wrong with a trace, it is imported or refused.

A longer run: FUZZ_EXAMPLES=3000 pytest tests/convert/importers/traces/test_trace_fuzz.py
"""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.convert.importers.traces.files import otlp, tool
from tests.convert.importers.traces.test_trace_formats import FILES
from tests.test_fuzz import damaged, fuzz, spelled_with
from tooltape.cassette.format import check_exchange, decode_exchange, encode_exchange
from tooltape.convert.importers import read_recording
from tooltape.errors import TooltapeError

DOCUMENTS = [each for each in FILES.values() if not isinstance(each, str)]
REPRS = spelled_with(
    "{|}|[|]|(|)|'a'|\"a\"|: |, |'|\"|\\|Order(id=|Decimal(|datetime.date(|<A.B: 1>|-|1e999|NaN|7"
    "|None|b'a'|content=| tool_call_id=|\\ud83d|\ud83d|\0|...[truncated]|ValueError|Traceback"
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "trace.json"


def read(file, document):
    file.write_text(json.dumps(document))
    _, found = read_recording(file)
    exchanges = [e for t in found for e in t.exchanges] if isinstance(found, list) else []
    for exchange in exchanges:
        check_exchange(exchange)
        assert decode_exchange(encode_exchange(exchange))[0] == exchange
    return exchanges


@fuzz
@given(st.sampled_from(DOCUMENTS).flatmap(damaged))
def test_a_damaged_trace(file, document):
    with suppress(TooltapeError):
        read(file, document)


@fuzz
@given(REPRS, REPRS)
def test_no_text_of_a_call_costs_the_trace(file, arguments, result):
    assert len(read(file, otlp(tool("a", 1, 2, result, arguments)))) == 1


@pytest.mark.parametrize("half", ["\ud83d", "\\ud83d"], ids=["in the file", "in its JSON text"])
def test_half_an_emoji_costs_only_itself(file, half):
    (call,) = read(file, otlp(tool("a", 1, 2, f'{{"note": "😀 ok {half}"}}')))
    assert call.response.json() == {"note": "😀 ok \ufffd"}


@pytest.mark.parametrize(
    "text", ["a" + " " * 500_000 + "b", "Traceback\n" + "AError(\n" * 100_000 + "b"], ids=["a", "b"]
)
def test_a_long_error_is_read_in_linear_time(file, text):
    (call,) = read(file, otlp(tool("a", 1, 2, status={"code": 2, "message": text})))
    assert call.response.json() == {"error": {"exception": "Exception", "message": text}}
