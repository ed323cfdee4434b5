from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.offline import ORIGIN, exchange, request, response

ITEMS = [{"id": f"o{n}"} for n in range(7)]


def by_offset(limit=3, offset=0):
    start, stop = int(offset), int(offset) + int(limit)
    more = {"total": 7, "next_offset": stop if stop < 7 else None}
    return {"items": ITEMS[start:stop], "count": len(ITEMS[start:stop]), **more}


def by_number(limit=3, page=1):
    size, page = int(limit), int(page)
    meta = {"page": page, "limit": size, "total": 7, "total_pages": -(-7 // size)}
    return {"data": ITEMS[(page - 1) * size : page * size], "meta": meta}


def by_last_id(limit=3, after=None):
    start = ITEMS.index({"id": after}) + 1 if after else 0
    some, more = ITEMS[start : start + int(limit)], start + int(limit) < 7
    return {"data": some, "has_more": more, "next_cursor": some[-1]["id"] if more else None}


def by_link(limit=3, offset=0):
    start, stop = int(offset), int(offset) + int(limit)
    link = f"{ORIGIN}/orders?limit={limit}&offset={stop}" if stop < 7 else None
    return {"count": 7, "next": link, "results": ITEMS[start:stop]}


def bare(limit=3, offset=0):
    return ITEMS[int(offset) : int(offset) + int(limit)]


def asked(api, query):
    return api(**dict(parse_qsl(urlsplit(f"?{query}").query)))


def replay_of(offline, api, queries):
    offline.record(*(exchange(f"GET /orders?{query}", asked(api, query)) for query in queries))
    return offline.replay(tolerant=True)


@pytest.mark.parametrize("pages", [1, 2, 3])
@pytest.mark.parametrize("api", [by_offset, by_number, by_last_id, by_link, bare])
def test_a_page_is_the_apis_own_where_its_items_are_held_and_else_a_miss(offline, api, pages):
    def query(size, start):
        later = {by_number: f"page={start // size + 1}", by_last_id: f"after=o{start - 1}"}
        return f"limit={size}" + (f"&{later.get(api, f'offset={start}')}" if start else "")

    run = replay_of(offline, api, [query(3, 3 * n) for n in range(pages)])
    for size in (1, 2, 4, 6, 7, 50):
        for start in range(0, 7, size):
            step, is_held = run.call(f"GET /orders?{query(size, start)}"), start + size <= 3 * pages
            wanted = ("approximate", asked(api, query(size, start)))
            assert (step.source, step.result) == (
                wanted if is_held or pages == 3 else ("miss", None)
            ), query(size, start)


@pytest.mark.parametrize(
    ("recorded", "query", "is_answered"),
    [
        ("", "limit=2", True),
        ("", "limit=4", False),
        ("limit=50", "limit=2", True),
        ("limit=2", "", False),
        ("limit=50", "per_page=2", False),
        ("limit=50", "limit=2&status=open", False),
        ("limit=50", "limit=2&after=o99", False),
    ],
)
def test_a_size_on_one_side_and_other_arguments(offline, recorded, query, is_answered):
    step = replay_of(offline, by_last_id, [recorded]).call(f"GET /orders?{query}")
    assert step.result == (asked(by_last_id, query) if is_answered else None)


@pytest.mark.parametrize(
    ("recorded", "answer", "query"),
    [
        ("limit=3", {"data": ITEMS[:3], "next_cursor": "opaque"}, "limit=2"),
        ("maxResults=50", {"items": ITEMS}, "maxResults=2"),
        ("limit=50", {"items": ITEMS, "count": 7}, "limit=2"),
        ("size=10", ITEMS, "size=9"),
        ("count=9", ITEMS, "count=2"),
        ("limit=2", ITEMS, "limit=1"),
        ("limit=500", [{"id": n} for n in range(100)], "limit=200"),
        ("", ITEMS, "limit=50"),
    ],
)
def test_what_the_recordings_leave_open_is_a_miss(offline, recorded, answer, query):
    offline.record(exchange(f"GET /orders?{recorded}", answer))
    assert offline.replay(tolerant=True).call(f"GET /orders?{query}").source == "miss"


def test_a_link_header_leads_on(offline):
    offline.record(exchange("GET /orders?per_page=10", ITEMS))
    run = offline.replay(tolerant=True)
    assert run.call("GET /orders?per_page=4").result == ITEMS[:4]
    assert run.answer.header("link") == f'<{ORIGIN}/orders?per_page=4&page=2>; rel="next"'
    assert run.call("GET /orders?per_page=4&page=2").result == ITEMS[4:]
    assert run.answer.header("link") is None


def test_pages_follow_writes_and_outages(offline):
    offline.record(
        exchange("GET /orders?limit=10", response({}, 503)),
        exchange("GET /orders?limit=10", ITEMS[:2]),
        exchange(request("POST /orders", {"sku": "a"}), ITEMS[2]),
        exchange("GET /orders?limit=15", ITEMS[:3]),
    )
    run = offline.replay(tolerant=True)
    assert run.call("GET /orders?limit=5").status == 503
    assert run.call("GET /orders?limit=5").result == ITEMS[:2]
    run.call("POST /orders", {"sku": "a"})
    assert [run.call(f"GET /orders?limit={n}").result for n in (5, 10)] == [ITEMS[:3]] * 2
    assert offline.replay().call("GET /orders?limit=5").source == "miss"


def test_a_graphql_connection_is_cut_and_followed(offline):
    def ask(arguments):
        fields = "edges { cursor node { id } } pageInfo { hasNextPage endCursor }"
        return request("POST /graphql", {"query": f"{{ orders({arguments}) {{ {fields} }} }}"})

    def page(start, stop):
        edges = [{"cursor": f"c{n}", "node": ITEMS[n]} for n in range(start, stop)]
        info = {"hasNextPage": stop < 7, "endCursor": f"c{stop - 1}"}
        return {"orders": {"edges": edges, "pageInfo": info}}

    offline.record(exchange(ask("first: 10"), {"data": page(0, 7)}))
    run = offline.replay(tolerant=True)
    assert run.call(ask("first: 4")).result == page(0, 4)
    assert run.call(ask('first: 4, after: "c3"')).result == page(4, 7)
