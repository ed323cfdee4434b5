"""Secrets in a list of names and values, whose names say nothing."""

import pytest

from tests.support.offline import exchange, request


@pytest.mark.parametrize("name", ["DEBUG_ACCESS", "shop"])
def test_the_domain_secrets_of_a_hosted_tool_are_redacted(offline, name):
    secret = "q7Zr" * 5
    policy = {"domain_secrets": [{"domain": "shop.test", "name": name, "value": secret}]}
    tool = {"type": "shell", "environment": {"network_policy": policy}}
    offline.record(exchange(request("POST /v1/responses", {"model": "m", "tools": [tool]}), {}))
    stored = (offline.folder / "tape.jsonl").read_text()
    assert secret not in stored
    assert "REDACTED" in stored
    assert name in stored
