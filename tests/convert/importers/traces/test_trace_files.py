"""Where traces are stored, what is printed, and what is refused."""

import json

import pytest

from tests.convert.importers.traces.files import MESSAGES, TRACE, model, otlp, run_import, tool
from tooltape.errors import TooltapeError
from tooltape.report.trace_import import describe_traces, traces_as_json

SEVERAL = otlp(
    tool("01", 0, 1),
    tool("02", 0, 1, traceId="../../out"),
    model("03", 0, MESSAGES[:2], MESSAGES[4:], traceId="ab" * 16),
)


def test_several_traces_get_safe_names_that_stay(offline):
    result = run_import(offline, SEVERAL, "all/")
    paths = [trace.path for trace in result.saved]
    assert paths[0].name == f"{TRACE}.jsonl"
    assert sorted(paths) == sorted((offline.folder / "all").glob("*.jsonl"))
    assert "1 trace skipped: no tool calls" in describe_traces(result)
    with pytest.raises(TooltapeError, match="add --overwrite"):
        run_import(offline, SEVERAL, "all/")
    again = run_import(offline, SEVERAL, "all/", if_exists="overwrite")
    assert [trace.path for trace in again.saved] == paths


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (SEVERAL, "it holds 2 traces, each a cassette; name a folder"),
        (MESSAGES[:2], "this chat log has no tool calls"),
        (otlp(), "has no tool calls"),
        ({"resourceSpans": [7]}, "a field of the wrong kind"),
        (otlp(tool("01", 0, 1, startTimeUnixNano="noon")), "neither a number nor ISO 8601"),
        (json.dumps(SEVERAL) + '\n{"resourceSpans": [', r"trace.json:2: broken JSON"),
        ({"rows": []}, "not a recording; give one of: .*Langfuse"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(offline, content, problem):
    with pytest.raises(TooltapeError, match=problem):
        run_import(offline, content)
    assert not list(offline.folder.glob("tape*"))


def test_no_secret_or_personal_value_is_stored_or_printed(offline):
    email, secret, name = "ann.lee@gmail.com", "ghp_" + "a1B2" * 9, "Annabel Leeworth"
    result = run_import(
        offline,
        otlp(
            model("01", 0, [{"role": "user", "content": f"I am {name}, at {email}"}], []),
            tool("02", 2, 3, f"{{'full_name': '{name}'}}", {"note": f"{email} {secret}"}),
            tool("03", 4, 5, None, named=f"mail {email}"),
            tool("04", 6, 7, None, status={"code": 2, "message": f"{secret} is not {email}"}),
        ),
    )
    printed = "\n".join(describe_traces(result)) + json.dumps(traces_as_json(result))
    assert "the result was left out" in printed
    for text in (printed, result.saved[0].path.read_text()):
        assert not [value for value in ("ann.lee", secret, name) if value in text]


def test_the_command_says_what_is_missing_and_what_comes_next(tooltape, offline):
    file = offline.folder / "trace.json"
    file.write_text(json.dumps(otlp(tool("01", 0, 1, None, droppedAttributesCount=2))))
    done = tooltape.run("import", str(file), "-o", "incidents/", "--json")
    assert json.loads(done.stdout)["cassettes"][0]["calls"] == 1
    assert "refund: the result was left out" in done.stderr
    assert "dropped attributes" in done.stderr
    assert "left out the user's instruction" in done.stderr
    assert f"tooltape case new --from incidents/{TRACE}.jsonl" in done.stderr


def test_a_message_that_cannot_be_placed_is_counted(offline):
    strays = [{"role": "narrator", "content": "Hm."}, {**MESSAGES[3], "tool_call_id": "c9"}]
    (saved,) = run_import(offline, MESSAGES + strays).saved
    assert saved.gaps == {"messages of no known role or call, which are not stored": 2}
