"""The benchmark of pairs, on a made-up airline."""

import json

import pytest

from benchmarks.tau.airline import Airline, load_database
from benchmarks.tau.runs import Call, Run
from benchmarks.tau_pairs import main, measure

DAY, UNSEEN_TASK = "2024-05-20", 49
LEG = {"flight_number": "XY1", "date": DAY}
ROUTE = {"origin": "AAA", "destination": "BBB"}
OFFER = {"status": "available", "available_seats": {"business": 2}, "prices": {"business": 400}}
TIMES = {"scheduled_departure_time_est": "06:00:00", "scheduled_arrival_time_est": "07:00:00"}
BOOKING = {
    "user_id": "ann_1",
    **ROUTE,
    "flight_type": "one_way",
    "cabin": "economy",
    "flights": [LEG | ROUTE | {"price": 100}],
    "passengers": [{"seat": "1A"}],
    "payment_history": [{"payment_id": "gift_card_1", "amount": 100}],
}
TABLES = {
    "flights": {"XY1": {"flight_number": "XY1", **ROUTE, **TIMES, "dates": {DAY: OFFER}}},
    "reservations": {name: {"reservation_id": name} | BOOKING for name in ("RES111", "RES222")},
    "users": {
        "ann_1": {
            "address": {},
            "payment_methods": {"gift_card_1": {"source": "gift_card", "amount": 50}},
            "reservations": ["RES111", "RES222"],
        }
    },
}
USER = "get_user_details", {"user_id": "ann_1"}
UPGRADE = {"cabin": "business", "flights": [LEG], "payment_id": "gift_card_1"}


@pytest.fixture
def database(tmp_path):
    for name, table in TABLES.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(table))
    return load_database(tmp_path)


def run(database, trial, reservation_id, write, **arguments):
    airline, named = Airline(database), {"reservation_id": reservation_id}
    calls = USER, ("get_reservation_details", named), (write, named | arguments)
    return Run(UNSEEN_TASK, trial, 1, {}, [], [airline.call(*call) for call in calls])


def test_widening_cures_the_misses_and_handlers_the_wrong_answers(tmp_path, database):
    cancel = run(database, 0, "RES111", "cancel_reservation")
    upgrade = run(database, 1, "RES222", "update_reservation_flights", **UPGRADE)
    assert upgrade.calls[-1].result == "Error: gift card balance is not enough"

    results = measure([cancel, upgrade], database, tmp_path)

    rows = {n: (row.pairs["no miss"], row.pairs["only right"]) for n, row in results.rows.items()}
    assert rows == {"plain": (0, 0), "simulate": (0, 0), "widened": (2, 0), "handlers": (2, 2)}
    assert results.rows["plain"].misses == {
        "get_reservation_details: never recorded with these arguments": 2
    }
    assert results.verified["cancel_reservation"] == {"recordings": 1, "reproduced": 1}


def test_a_wrong_recorded_answer_is_named(tmp_path, database):
    runs = [Run(0, n, 1, {}, [], [Call(*USER, json.dumps({"miles": n}))]) for n in (0, 1)]
    counts = measure(runs, database, tmp_path, ["plain"]).rows["plain"]
    assert "task-0-trial-1 on task-0-trial-0: get_user_details" in counts.wrong_recorded


def test_it_stops_if_the_api_does_not_give_a_published_result(tmp_path, database, capsys):
    asked = {"function": {"name": USER[0], "arguments": json.dumps(USER[1])}}
    messages = [{"role": "assistant", "tool_calls": [asked]}, {"role": "tool", "content": "{}"}]
    published = {"task_id": 0, "trial": 0, "reward": 1, "info": {"task": {}}, "traj": messages}
    (tmp_path / "runs.json").write_text(json.dumps([published]))
    assert main([str(tmp_path / "runs.json"), str(tmp_path)]) == 1
    assert capsys.readouterr().out == "The airline API gives 0 of 1 published results.\n"
