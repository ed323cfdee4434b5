"""What the wrappers of all frameworks share. tests/integration has the real packages."""

import json
import subprocess
import sys
import venv
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from pydantic import BaseModel

from tests.support.offline import exchange, request
from tooltape import Replay
from tooltape.client.frameworks.calls import LocalCall
from tooltape.client.frameworks.results import UNANNOTATED, packed, unpacked
from tooltape.client.signatures import Annotation

LOCAL = "tools: {refund: {local: true}}"


class Order(BaseModel):
    total: Decimal


@dataclass(frozen=True)
class Refund:
    order: Order
    tool_call_id: str = "call_1"


def stored(value, returns=UNANNOTATED):
    return json.loads(json.dumps(packed(value, returns, "call_1")))


@pytest.mark.parametrize(
    "value",
    [
        "text",
        {"a": [1, None]},
        ("found", {1: {2.5}}),
        [{"at": datetime(2024, 5, 1, tzinfo=UTC)}],
        Refund(Order(total=Decimal("4.20"))),
    ],
)
def test_a_result_prints_as_it_did_without_an_annotation(value):
    assert repr(unpacked(stored(value), UNANNOTATED, "call_1")) == repr(value)


def test_classes_are_listed_only_where_the_annotation_lacks_them():
    order = Order(total=Decimal("4.20"))
    assert stored(order, Annotation(Order, {}, {})) == {"total": "4.20"}
    assert stored(order).keys() == {"total", "$types"}


def test_a_message_in_a_result_answers_the_call_of_this_run():
    refund = unpacked(stored(Refund(Order(total=1))), UNANNOTATED, "call_9")
    assert refund.tool_call_id == "call_9"


@pytest.mark.parametrize("name", ["pathlib.Path.touch", "builtins.open", "this.s", "builtins.dict"])
def test_a_stored_name_that_is_no_class_of_data_does_nothing(name):
    assert unpacked({"$value": "x", "$types": [[[], name]]}, UNANNOTATED, None) == "x"
    assert "this" not in sys.modules


def test_a_fault_and_the_trace_see_the_data_without_its_classes(offline):
    sent = request("POST http://functions.tooltape.invalid/find", {})
    call = offline.project.catalog().read(sent)
    answer = exchange(sent, stored([Order(total=Decimal(1)), Order(total=Decimal(2))])).response
    assert call.result(answer) == [{"total": "1"}, {"total": "2"}]
    cut = call.edit_result(answer, lambda orders: orders[:1])
    assert unpacked(cut.json(), UNANNOTATED, None) == [Order(total=Decimal(1))]


def test_a_tool_that_returns_text_gets_text_from_an_imported_trace(offline):
    def find() -> str:
        raise AssertionError("it ran")

    sent = request("POST http://traced.tooltape.invalid/find", {})
    offline.record(exchange(sent, '{"id": 7}'))
    with Replay(offline.folder / "tape.jsonl"):
        assert LocalCall("find", {}, find).make(find) == '{"id": 7}'


@pytest.fixture
def python(tooltape, offline):
    """Runs source in a replay, with a Python that has no packages."""
    offline.record()
    venv.create(tooltape.folder / "bare", symlinks=True)

    def run(source, settings=LOCAL):
        config = tooltape.write("tooltape.yaml", settings)
        with Replay(tooltape.folder / "tape.jsonl", config=config) as replay:
            command = ["bare/bin/python", "-c", source]
            options = {"cwd": tooltape.folder, "env": replay.env, "text": True}
            return subprocess.run(command, capture_output=True, check=False, **options)

    return run


@pytest.mark.parametrize(
    ("name", "source"),
    [("pydantic_ai", ""), ("agents", "set_default_openai_key = 1"), ("langchain_core.tools", "")],
)
def test_a_framework_that_cannot_be_wrapped_stops_a_replay_with_local_tools(
    tooltape, python, name, source
):
    tooltape.write(f"{name.replace('.', '/')}/__init__.py", source)
    stopped = python(f"import {name}; print('ran')")
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert f"cannot wrap the local tools (refund): this version of {name}" in stopped.stderr
    assert python(f"import {name}; print('ran')", settings="{}").stdout == "ran\n"


def test_an_agents_own_package_named_agents_is_left_alone(tooltape, python):
    tooltape.write("agents.py", "name = 'own'")
    assert python("import agents; print(agents.name)").stdout == "own\n"


def test_tooltape_is_lent_without_its_packages_and_hides_no_installed_one(tooltape, python):
    source = """if True:
        import importlib.util, tooltape
        print(tooltape.tool.__name__, importlib.util.find_spec("yaml"))
    """
    (tooltape.folder / "tooltape").mkdir()
    assert python(source).stdout == "tool None\n"
    tooltape.write("tooltape/__init__.py", "from os import stat as tool")
    assert python(source).stdout == "stat None\n"
