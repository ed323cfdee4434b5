import pytest

from tests.support.offline import exchange, request


@pytest.fixture
def shop(tooltape, offline, monkeypatch):
    """A project with one cassette and one case."""
    offline.record(
        exchange("GET /orders/1", {"status": "paid"}),
        exchange(request("POST /refunds", {"order_id": 1}), {"id": "re_1"}),
    )
    tooltape.write(
        "tooltape.yaml", "{agent: {command: sh}, tools: {refund: {route: POST /refunds}}}"
    )
    tooltape.write(
        "cases/once.yaml",
        """
        instruction: curl -s https://api.shop.test/refunds -d '{"order_id":1}'; echo done
        cassettes: [tape.jsonl]
        expect: {writes: [refund], answer_should_include: done}
        """,
    )
    monkeypatch.chdir(tooltape.folder)
    return "https://api.shop.test"
