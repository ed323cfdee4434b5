"""An airline's API over tau-bench's database, which can answer calls that no run made.

Its rules were worked out to give the published results; `reproduced` counts how many it does give.
"""

import gzip
import json
from collections.abc import Iterable, Iterator
from copy import deepcopy
from datetime import date, timedelta
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.tau import routes
from benchmarks.tau.personal import parsed
from benchmarks.tau.runs import Call, Run

Row = dict[str, Any]

BAG_FEE, INSURANCE_FEE = 50, 30
NOW = "2024-05-15T15:00:00"
RESERVATION_IDS = ("HATHAT", "HATHAU", "HATHAV")
FIRST_CERTIFICATE = 3221322
CITIES = {
    "SFO": "San Francisco",
    "JFK": "New York",
    "LAX": "Los Angeles",
    "ORD": "Chicago",
    "DFW": "Dallas",
    "DEN": "Denver",
    "SEA": "Seattle",
    "ATL": "Atlanta",
    "MIA": "Miami",
    "BOS": "Boston",
    "PHX": "Phoenix",
    "IAH": "Houston",
    "LAS": "Las Vegas",
    "MCO": "Orlando",
    "EWR": "Newark",
    "CLT": "Charlotte",
    "MSP": "Minneapolis",
    "DTW": "Detroit",
    "PHL": "Philadelphia",
    "LGA": "LaGuardia",
}


class Database(NamedTuple):
    """The tables as they stand before any run. No `Airline` changes them."""

    flights: dict[str, Row]
    reservations: dict[str, Row]
    users: dict[str, Row]


def load_database(folder: Path) -> Database:
    """From flights.json, reservations.json and users.json, which may be gzipped."""

    def table(name: str) -> Any:
        plain, packed = folder / f"{name}.json", folder / f"{name}.json.gz"
        return json.loads(
            gzip.decompress(packed.read_bytes()) if packed.exists() else plain.read_bytes()
        )

    database = Database(*map(table, Database._fields))
    for user in database.users.values():  # the published runs know this field by its older name
        address = user["address"].items()
        user["address"] = {"province" if k == "state" else k: v for k, v in address}
    return database


class RuleError(Exception):
    """A call that the airline refuses."""


class Airline:
    """One run's airline. Each tool is the method of its name."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._users: dict[str, Row] = {}
        self._reservations: dict[str, Row] = {}

    def call(self, tool: str, arguments: Row) -> Call:
        """The call with its result. A refused one changes nothing."""
        method = getattr(self, tool)
        try:
            signature(method).bind(**arguments)
        except TypeError as error:
            return Call(tool, arguments, f"Error: {error}")
        try:
            result = method(**deepcopy(arguments))
        except RuleError as error:
            result = f"Error: {error}"
        return Call(tool, arguments, result if isinstance(result, str) else json.dumps(result))

    def get_user_details(self, user_id: str) -> Row:
        return _own_row(self._users, self._database.users, user_id, "user")

    def get_reservation_details(self, reservation_id: str) -> Row:
        table = self._database.reservations
        return _own_row(self._reservations, table, reservation_id, "reservation")

    def list_all_airports(self) -> Row:
        return CITIES

    def search_direct_flight(self, origin: str, destination: str, date: str) -> list[Row]:
        return [f for f in self._departures(origin, date) if f["destination"] == destination]

    def search_onestop_flight(self, origin: str, destination: str, date: str) -> list[list[Row]]:
        """As in the published results, a next day's leg shows the first day's seats and prices."""
        found = []
        for first in self._departures(origin, date):
            arrival = first["scheduled_arrival_time_est"]
            day = _day_after(date) if arrival.endswith("+1") else date
            found += [
                [first | {"date": date}, self._shown(second["flight_number"], date) | {"date": day}]
                for second in self.search_direct_flight(first["destination"], destination, day)
                if second["scheduled_departure_time_est"] >= arrival
            ]
        return found

    def book_reservation(
        self,
        user_id: str,
        origin: str,
        destination: str,
        flight_type: str,
        cabin: str,
        flights: list[Row],
        passengers: list[Row],
        payment_methods: list[Row],
        total_baggages: int,
        nonfree_baggages: int,
        insurance: str,
    ) -> Row:
        user, seats = self.get_user_details(user_id), len(passengers)
        legs = [self._priced(leg, cabin, seats) for leg in flights]
        each = _fare(legs) + INSURANCE_FEE * (insurance == "yes")
        total, wallet = each * seats + BAG_FEE * nonfree_baggages, user["payment_methods"]
        shares = [(payment["payment_id"], payment["amount"]) for payment in payment_methods]
        for name, amount in shares:
            if name not in wallet:
                raise RuleError(f"payment method {name} not found")
            if wallet[name].get("amount", amount) < amount:
                raise RuleError(f"not enough balance in payment method {name}")
        if (paid := sum(amount for _, amount in shares)) != total:
            raise RuleError(
                f"payment amount does not add up, total price is {total}, but paid {paid}"
            )
        for name, amount in shares:
            if wallet[name]["source"] == "certificate":
                del wallet[name]
            elif wallet[name]["source"] == "gift_card":
                wallet[name]["amount"] -= amount
        free = (name for name in RESERVATION_IDS if name not in self._reservations)
        name = next(free, RESERVATION_IDS[-1])
        user["reservations"].append(name)
        self._reservations[name] = {
            "reservation_id": name,
            "user_id": user_id,
            "origin": origin,
            "destination": destination,
            "flight_type": flight_type,
            "cabin": cabin,
            "flights": legs,
            "passengers": passengers,
            "payment_history": payment_methods,
            "created_at": NOW,
            "total_baggages": total_baggages,
            "nonfree_baggages": nonfree_baggages,
            "insurance": insurance,
        }
        return self._reservations[name]

    def cancel_reservation(self, reservation_id: str) -> Row:
        booking = self.get_reservation_details(reservation_id)
        history = booking["payment_history"]
        history += [payment | {"amount": -payment["amount"]} for payment in history]
        booking["status"] = "cancelled"
        return booking

    def update_reservation_flights(
        self, reservation_id: str, cabin: str, flights: list[Row], payment_id: str
    ) -> Row:
        """As in the published results, the reservation goes on showing its old cabin."""
        booking = self.get_reservation_details(reservation_id)
        seats = len(booking["passengers"])
        kept = {_key(leg): leg for leg in booking["flights"] if cabin == booking["cabin"]}
        legs = [leg | (kept.get(_key(leg)) or self._priced(leg, cabin, seats)) for leg in flights]
        self._charge(booking, payment_id, (_fare(legs) - _fare(booking["flights"])) * seats)
        booking["flights"] = legs
        return booking

    def update_reservation_baggages(
        self, reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
    ) -> Row:
        booking = self.get_reservation_details(reservation_id)
        added = max(0, nonfree_baggages - booking["nonfree_baggages"])
        self._charge(booking, payment_id, BAG_FEE * added)
        booking.update(total_baggages=total_baggages, nonfree_baggages=nonfree_baggages)
        return booking

    def update_reservation_passengers(self, reservation_id: str, passengers: list[Row]) -> Row:
        booking = self.get_reservation_details(reservation_id)
        if len(passengers) != len(booking["passengers"]):
            raise RuleError("number of passengers does not match")
        booking["passengers"] = passengers
        return booking

    def send_certificate(self, user_id: str, amount: int) -> str:
        wallet, number = self.get_user_details(user_id)["payment_methods"], FIRST_CERTIFICATE
        while (name := f"certificate_{number}") in wallet:
            number += 1
        wallet[name] = {"source": "certificate", "amount": amount, "id": name}
        return f"Certificate {name} added to user {user_id} with amount {amount}."

    def _departures(self, origin: str, day: str) -> Iterator[Row]:
        for number, flight in self._database.flights.items():
            if flight["origin"] == origin and _is_on_sale(flight, day):
                yield self._shown(number, day)

    def _shown(self, number: str, day: str) -> Row:
        flight = self._database.flights[number]
        return {k: v for k, v in flight.items() if k != "dates"} | flight["dates"][day]

    def _priced(self, leg: Row, cabin: str, seats: int) -> Row:
        number, day = _key(leg)
        if not (flight := self._database.flights.get(number)):
            raise RuleError(f"flight {number} not found")
        if not _is_on_sale(flight, day):
            raise RuleError(f"flight {number} not available on date {day}")
        offer = flight["dates"][day]
        if offer["available_seats"][cabin] < seats:
            raise RuleError(f"not enough seats on flight {number}")
        route = {end: flight[end] for end in ("origin", "destination")}
        return leg | {"price": offer["prices"][cabin]} | route

    def _charge(self, booking: Row, payment_id: str, amount: int) -> None:
        method = self.get_user_details(booking["user_id"])["payment_methods"].get(payment_id)
        if not method:
            raise RuleError("payment method not found")
        if method["source"] == "certificate":
            raise RuleError("certificate cannot be used to update reservation")
        if method["source"] == "gift_card":
            if method["amount"] < amount:
                raise RuleError("gift card balance is not enough")
            method["amount"] -= amount
        if amount:
            booking["payment_history"].append({"payment_id": payment_id, "amount": amount})


def _own_row(own: dict[str, Row], shared: dict[str, Row], name: str, kind: str) -> Row:
    if name not in own:
        if name not in shared:
            raise RuleError(f"{kind} not found")
        own[name] = deepcopy(shared[name])
    return own[name]


def _is_on_sale(flight: Row, day: str) -> bool:
    return bool(flight["dates"].get(day, {}).get("status") == "available")


def _key(leg: Row) -> tuple[str, str]:
    return leg["flight_number"], leg["date"]


def _fare(legs: list[Row]) -> Any:
    return sum(leg["price"] for leg in legs)


def _day_after(day: str) -> str:
    return str(date.fromisoformat(day) + timedelta(days=1))


def api_calls(run: Run) -> list[Call]:
    return [call for call in run.calls if call.tool not in routes.LOCAL]


def left_by(run: Run, database: Database) -> Airline:
    """The airline after that run's calls."""
    airline = Airline(database)
    for call in api_calls(run):
        airline.call(call.tool, call.arguments)
    return airline


def reproduced(runs: Iterable[Run], database: Database) -> Iterator[bool]:
    """For each API call, whether it gets its published result. Each run starts afresh."""
    for run in runs:
        airline = Airline(database)
        for call in api_calls(run):
            yield parsed(airline.call(call.tool, call.arguments).result) == parsed(call.result)
