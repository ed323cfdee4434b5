"""What a function takes, returns and raises, on its way to JSON and back."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar
from uuid import UUID

import pydantic
import pytest

import tooltape
from tooltape.client.plain import UnstorableError, plain
from tooltape.client.raised import described, rebuilt
from tooltape.client.signatures import Annotation, arguments_of
from tooltape.client.typed import MissingFieldError, Restorer

T = TypeVar("T")


class State(Enum):
    PAID = "paid"
    NONE = 0


@dataclass(frozen=True)
class Line:
    price: Decimal
    state: State = State.PAID


@dataclass
class Page(Generic[T]):
    items: list[T]
    following: Page[T] | None = None
    count: int = field(init=False)

    def __post_init__(self):
        self.count = len(self.items)


@dataclass
class Lines(Page[Line]):
    pass


class Order(pydantic.BaseModel):
    order_id: UUID = pydantic.Field(alias="orderId")
    cents: int
    date: date
    link: pydantic.HttpUrl | None = None
    lines: list[Line] = []

    @pydantic.field_validator("cents")
    @classmethod
    def _from_euros(cls, euros):
        return euros * 100


class Box(pydantic.BaseModel, Generic[T]):
    content: T


class Point(NamedTuple):
    x: float
    on: date


class Row(TypedDict):
    day: date
    line: NotRequired[Line]


@dataclass
class Failed:
    reason: str


class Money:
    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return vars(self) == vars(other)

    __hash__ = None


DAY, LINE = date(2026, 3, 1), Line(Decimal("1.50"))
ORDER = Order(orderId=UUID(int=7), cents=5, date=DAY, link="https://shop.test/7", lines=[LINE])


def restored(data, hint):
    restorer = Restorer(Annotation(hint, globals(), {}))
    return restorer.restore(json.loads(json.dumps(data, allow_nan=False))), restorer.misfits


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        ("Page[Line]", Page([LINE], Page([Line(Decimal(2), State.NONE)]))),
        (Lines, Lines([LINE])),
        ("Order | None", ORDER),
        ("Order | None", None),
        (Box[Line], Box[Line](content=LINE)),
        (pydantic.RootModel[list[date]], pydantic.RootModel[list[date]]([DAY])),
        (Sequence["Line"], [LINE]),
        (Mapping[int, set[State]], {1: {State.PAID, State.NONE}}),
        (dict[date, tuple[Line, ...]], {DAY: (LINE,)}),
        (dict[str, int], {"1": 1}),
        (tuple[bytes, bytes, Path], (b"text", b"\xff", Path("a/b"))),
        (Annotated[Point, "a note"], Point(float("inf"), DAY)),
        (Row, {"day": DAY, "line": LINE}),
        (Line | Failed, Failed("no")),
        (Line | str, "no such line"),
        (str | list[Line], [LINE]),
        (Literal[State.PAID], State.PAID),
        (tuple[datetime, timedelta], (datetime(2026, 3, 1, tzinfo=UTC), timedelta(1.5))),
        (Money, Money(5)),
        (Any, {"a": [1, None, 2.5]}),
    ],
)
def test_a_result_comes_back_as_its_annotated_type(hint, value):
    back, misfits = restored(plain(value), hint)
    assert (back, type(back), misfits) == (value, type(value), [])


def test_a_value_that_no_longer_fits_stays_plain_inside_its_class_and_is_named():
    back, misfits = restored(plain(ORDER) | {"date": "REDACTED"}, Order | None)
    assert (back.date, back.lines, misfits) == ("REDACTED", [LINE], ["result.date is no date"])
    with pytest.raises(MissingFieldError, match="result has no 'price', which Line needs"):
        restored({}, Line | None)


def test_json_in_a_string_is_opened_only_where_the_type_asks_for_it():
    assert restored('{"price": 1.5}', Line) == (LINE, [])
    assert restored("[1]", str | list[int]) == ("[1]", [])


def test_what_is_not_data_is_refused_as_a_result_and_named_as_an_argument():
    rows, loop = iter([1]), []
    loop.append(loop)
    for value in (rows, loop, sys.stdout, print):
        with pytest.raises(UnstorableError):
            plain({"value": value})
    assert plain({"rows": rows}, or_type_name=True) == {"rows": "<builtins.list_iterator>"}
    assert list(rows) == [1]


def test_arguments_have_their_defaults_and_no_self_or_context():
    def refund(self, context, order, *notes, cents=5, config: "RunnableConfig" = None, **more): ...  # noqa: F821, UP037

    context = type("RunContext", (), {"__module__": "pydantic_ai._run_context"})()
    found = arguments_of(inspect.signature(refund), (object(), context, 7, "a"), {"why": "late"})
    assert found == {"order": 7, "notes": ("a",), "cents": 5, "why": "late"}


class DeclinedError(ValueError):
    made = 0

    def __init__(self, code, connection=None):
        type(self).made += 1
        super().__init__(f"declined: {code}")
        self.code, self.connection = code, connection


@pytest.mark.parametrize(
    "error",
    [
        KeyError(7),
        FileNotFoundError(2, "No such file", "a.txt"),
        json.JSONDecodeError("Expecting value", "x", 0),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid start byte"),
        DeclinedError(51),
    ],
)
def test_an_exception_comes_back_with_its_class_message_and_attributes(error):
    made = DeclinedError.made
    back = rebuilt(json.loads(json.dumps(described(error))))
    assert isinstance(back, type(error))
    assert (str(back), vars(back), DeclinedError.made) == (str(error), vars(error), made)


@pytest.mark.parametrize("name", ["this.Zen", "os.system", "builtins.SystemExit", "builtins.dict"])
def test_a_stored_name_picks_only_a_loaded_exception(name):
    back = rebuilt({"exception": name, "message": "no"})
    assert (type(back), str(back)) == (tooltape.ToolCallError, f"{name}: no")
    assert "this" not in sys.modules
    assert (
        type(
            rebuilt(
                {"exception": name, "bases": ["builtins.KeyError"], "message": "1", "args": [1]}
            )
        )
        is KeyError
    )


def test_the_wrapper_looks_like_the_function():
    async def find(order: UUID, limit: int = 3) -> Line:
        """Finds one."""

    wrapped = tooltape.tool(effect="read")(find)
    assert inspect.iscoroutinefunction(wrapped)
    assert (inspect.signature(wrapped), wrapped.__doc__) == (inspect.signature(find), "Finds one.")
    assert pydantic.TypeAdapter(wrapped).json_schema()["required"] == ["order"]


def test_bad_uses_are_named():
    def rows():
        yield 1

    for use, problem in [
        (lambda: tooltape.tool(rows), "rows is a generator"),
        (lambda: tooltape.tool("read"), "takes a function, not a str"),
        (lambda: tooltape.tool(effect="reads"), "effect must be"),
    ]:
        with pytest.raises(tooltape.TooltapeError, match=problem):
            use()


@dataclass
class AllOf:
    kind: Literal["all"]
    part: AllOf | AnyOf | None


@dataclass
class AnyOf:
    kind: Literal["any"]
    part: AllOf | AnyOf | None


def test_nested_unions_are_not_tried_in_every_combination():
    value = None
    for _ in range(20):  # 2**40 combinations
        value = AllOf("all", AnyOf("any", value))
    assert restored(plain(value), AllOf | AnyOf) == (value, [])
