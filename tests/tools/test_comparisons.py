import pytest

from tooltape.tools.selection import check_comparisons, includes


@pytest.mark.parametrize(
    ("expected", "fitting", "unfitting"),
    [
        (1042, [1042, "1042", 1042.0], [1043, "x", None, [1042]]),
        ("1042", [1042, "1042"], ["1042.0"]),
        (1, [1, "1"], [True]),
        (True, [True, "true"], [1, False]),
        (None, [None], [0, "", "null"]),
        ({"a": {"b": 1}}, [{"a": {"b": 1, "c": 2}, "d": 3}], [{"a": {}}, {"a": 1}, []]),
        ([{"a": 1}], [[{"a": 1, "b": 2}]], [[], [{"a": 1}, {"a": 1}]]),
        ({"$gt": 9}, [10, "9.01"], [9, "many", None]),
        ({"$gte": 1, "$lt": 3}, [1, 2.5], [0, 3]),
        ({"$lte": "5"}, [5], [6]),
        ({"$ne": "acme"}, ["rival", None, {"id": "rival"}], ["acme"]),
        ({"$in": [1, "a"]}, ["1", "a"], [2]),
        ({"$nin": [1, "a"]}, [2], ["1", "a"]),
        ({"$regex": 42}, ["a42", 1420], ["24"]),
        ({"$gt": 9}, [{"$gt": 9}], [{"$gt": 10}]),
    ],
)
def test_includes(expected, fitting, unfitting):
    assert [value for value in (*fitting, *unfitting) if includes(value, expected)] == fitting


@pytest.mark.parametrize(
    "slip",
    [
        {"gt": 1},
        {"gte": 1, "lt": 2},
        {"$ge": 1},
        {"$GT": 1},
        {">": 1},
        {"$eq": 1},
        {"$gt": 1, "lt": 2},
        {"$gt": "many"},
        {"$in": 1},
        {"$regex": "("},
        [{"price": {"gt": 1}}],
    ],
)
def test_a_slip_in_a_comparison_is_refused(slip):
    with pytest.raises(ValueError, match=r"comparison|takes a|regular expression"):
        check_comparisons({"amount": slip})


def test_an_api_may_have_dollar_names_of_its_own():
    arguments = {"$top": 5, "update": {"$set": {"in": 1, "out": 2}}}
    assert check_comparisons(arguments) == arguments
