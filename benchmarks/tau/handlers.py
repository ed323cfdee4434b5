"""Handlers for the airline's writes, as a user would write them: over recorded reads alone.

`WRITTEN_FROM` in tau_pairs.py names the tasks whose recordings they were written from.
"""

from tooltape import Refused

TODAY = "2024-05-15"


def book_reservation(call, world):
    booking = dict(call.arguments)
    payments, seats = booking.pop("payment_methods"), len(booking["passengers"])
    user = world.read("get_user_details", user_id=booking["user_id"])
    legs = priced(world, booking, booking["flights"], booking["cabin"], held=[])
    total = (fare(legs) + 30 * (booking["insurance"] == "yes")) * seats
    total += 50 * booking["nonfree_baggages"]
    wallet = user["payment_methods"]
    for payment in payments:
        name, amount = payment["payment_id"], payment["amount"]
        require(name in wallet, f"payment method {name} not found")
        balance = wallet[name].get("amount", amount)
        require(balance >= amount, f"not enough balance in payment method {name}")
        if name.startswith("certificate"):
            del wallet[name]
        elif name.startswith("gift_card"):
            wallet[name]["amount"] -= amount
    paid = sum(payment["amount"] for payment in payments)
    require(
        paid == total, f"payment amount does not add up, total price is {total}, but paid {paid}"
    )
    name = next(f"HATHA{end}" for end in "TUVWXYZ" if f"HATHA{end}" not in user["reservations"])
    user["reservations"].append(name)
    world.put("get_user_details", user, user_id=booking["user_id"])
    made = {"flights": legs, "payment_history": payments, "created_at": f"{TODAY}T15:00:00"}
    return saved(world, {"reservation_id": name} | booking | made)


def cancel_reservation(call, world):
    booking = reservation(call, world)
    paid = booking["payment_history"]
    paid += [payment | {"amount": -payment["amount"]} for payment in paid]
    return saved(world, booking | {"status": "cancelled"})


def update_reservation_flights(call, world):
    booking, asked = reservation(call, world), call.arguments
    legs = priced(world, booking, asked["flights"], asked["cabin"], held=booking["flights"])
    difference = (fare(legs) - fare(booking["flights"])) * len(booking["passengers"])
    charge(world, booking, asked["payment_id"], difference)
    return saved(world, booking | {"flights": legs})


def update_reservation_baggages(call, world):
    booking, asked = reservation(call, world), call.arguments
    added = max(0, asked["nonfree_baggages"] - booking["nonfree_baggages"])
    charge(world, booking, asked["payment_id"], 50 * added)
    return saved(world, booking | {n: asked[n] for n in ("total_baggages", "nonfree_baggages")})


def update_reservation_passengers(call, world):
    return saved(world, reservation(call, world) | {"passengers": call.arguments["passengers"]})


def send_certificate(call, world):
    user_id, amount = call.arguments["user_id"], call.arguments["amount"]
    user, number = world.read("get_user_details", user_id=user_id), 3221322
    while (name := f"certificate_{number}") in user["payment_methods"]:
        number += 1
    user["payment_methods"][name] = {"source": "certificate", "amount": amount, "id": name}
    world.put("get_user_details", user, user_id=user_id)
    return f"Certificate {name} added to user {user_id} with amount {amount}."


def require(holds, message):
    if not holds:
        raise Refused(400, f"Error: {message}")


def reservation(call, world):
    return world.read("get_reservation_details", reservation_id=call.arguments["reservation_id"])


def saved(world, booking):
    world.put("get_reservation_details", booking, reservation_id=booking["reservation_id"])
    return booking


def fare(legs):
    return sum(leg["price"] for leg in legs)


def charge(world, booking, name, amount):
    has_paid_before = any(paid["payment_id"] == name for paid in booking["payment_history"])
    if not (has_paid_before and name.startswith("credit_card")):
        user = world.read("get_user_details", user_id=booking["user_id"])
        method = user["payment_methods"].get(name)
        require(method, "payment method not found")
        is_certificate = name.startswith("certificate")
        require(not is_certificate, "certificate cannot be used to update reservation")
        if name.startswith("gift_card"):
            require(method["amount"] >= amount, "gift card balance is not enough")
            method["amount"] -= amount
            world.put("get_user_details", user, user_id=booking["user_id"])
    if amount:
        booking["payment_history"].append({"payment_id": name, "amount": amount})


def priced(world, booking, flights, cabin, held):
    """A leg that stays in its cabin keeps its price. The others cost what a search shows."""
    legs, held = [], {leg["flight_number"]: leg for leg in held}
    for leg in flights:
        number, day = leg["flight_number"], leg["date"]
        old = held.get(number)
        if old and old["date"] == day and cabin == booking["cabin"]:
            legs.append(old)
            continue
        offer = day >= TODAY and offer_of(world, number, day, old)
        require(offer, f"flight {number} not available on date {day}")
        has_room = offer["available_seats"][cabin] >= len(booking["passengers"])
        require(has_room, f"not enough seats on flight {number}")
        legs.append(leg | {"price": offer["prices"][cabin]} | route_of(offer))
    return legs


def offer_of(world, number, day, old):
    """No read takes a flight's number. Only a search of its own route shows it not on sale."""
    if offer := next((f for f in shown(world, date=day) if f["flight_number"] == number), None):
        return offer
    if not (known := old or next((f for f in shown(world) if f["flight_number"] == number), None)):
        raise LookupError("no search shows this flight")
    asked = route_of(known) | {"date": day}
    if not world.results("search_direct_flight", **asked):
        world.read("search_direct_flight", **asked)  # for a miss that names it
    return None


def shown(world, **asked):
    for direct in world.results("search_direct_flight", **asked):
        yield from direct
    for journeys in world.results("search_onestop_flight", **asked):
        yield from (leg for legs in journeys for leg in legs if leg["date"] == legs[0]["date"])


def route_of(flight):
    return {end: flight[end] for end in ("origin", "destination")}
