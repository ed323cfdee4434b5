"""The same orders, as each tool stores them."""

import json
from pathlib import Path

from faker import Faker

from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.wire.message import Exchange, Request, Response

FIRST = 1_000_000
CUSTOMERS = 200
HEADERS = {"Content-Type": "application/json"}

Faker.seed(0)
_fake = Faker()
_PEOPLE = [{"name": _fake.name(), "email": _fake.free_email()} for _ in range(CUSTOMERS)]
_ITEMS = [
    {"sku": f"SKU-{n:04}", "title": f"Stoneware mug, size {n}", "quantity": n, "price": 1200 + n}
    for n in range(1, 10)
]


def order(number):
    """About 1 KB of JSON, with personal data for the sanitizer to find."""
    fields = {"id": number, "status": "paid", "created_at": "2026-01-05T10:00:00Z", "total": 4200}
    note = "Leave it with the neighbour if nobody answers the door."
    return json.dumps(
        {**fields, "customer": _PEOPLE[number % CUSTOMERS], "note": note, "items": _ITEMS}
    )


def numbers(count):
    return range(FIRST, FIRST + count)


def write_cassette(path: Path, origin, count):
    """One exchange for each customer is really sanitized; the others differ in their id alone."""
    recording = RecordSession(path, load_key(), SanitizeSettings())
    for number in numbers(CUSTOMERS):
        request = Request(method="GET", origin=origin, target=f"/orders/{number}")
        answer = Response(status=200, headers=tuple(HEADERS.items()), body=order(number).encode())
        recording.add(Exchange(request=request, response=answer))
    header, *lines = recording.finish().read_text().splitlines(keepends=True)
    with path.open("w") as file:
        file.write(header)
        for position, number in enumerate(numbers(count)):
            line = lines[position % CUSTOMERS].replace(
                str(FIRST + position % CUSTOMERS), str(number)
            )
            file.write(line.replace('"order":0', f'"order":{position}', 1))
    return path


def write_flows(path: Path, origin, count):
    from mitmproxy import http, io
    from mitmproxy.test import tflow

    with path.open("wb") as file:
        writer = io.FlowWriter(file)
        for number in numbers(count):
            request = http.Request.make("GET", f"{origin}/orders/{number}")
            writer.add(
                tflow.tflow(req=request, resp=http.Response.make(200, order(number), HEADERS))
            )
    return path


def write_mappings(folder: Path, count):
    mappings = [
        {
            "request": {"method": "GET", "url": f"/orders/{number}"},
            "response": {"status": 200, "headers": HEADERS, "body": order(number)},
        }
        for number in numbers(count)
    ]
    (folder / "mappings").mkdir(parents=True)
    (folder / "mappings/orders.json").write_text(json.dumps({"mappings": mappings}))
    return folder


def write_vcr_cassette(path: Path, origin, count):
    interactions = [
        {
            "request": {
                "method": "GET",
                "uri": f"{origin}/orders/{n}",
                "headers": {},
                "body": None,
            },
            "response": {
                "status": {"code": 200, "message": "OK"},
                "headers": {name: [value] for name, value in HEADERS.items()},
                "body": {"string": order(n)},
            },
        }
        for n in numbers(count)
    ]
    path.write_text(json.dumps({"version": 1, "interactions": interactions}))
    return path
