import base64
import hashlib
import time
from datetime import UTC, datetime

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.support.offline import exchange, request

THEN = 1709283600
KEYS = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


def at_hash(token):
    return base64.urlsafe_b64encode(hashlib.sha256(token.encode()).digest()[:16]).decode()[:22]


def iso(unix_s):
    return datetime.fromtimestamp(unix_s, UTC).isoformat()


@pytest.mark.parametrize("keys_first", [True, False])
@pytest.mark.parametrize("algorithm", KEYS)
def test_an_id_token_verifies_against_the_recorded_keys(
    offline, monkeypatch, algorithm, keys_first
):
    key = KEYS[algorithm]()
    public = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
    other = public | {"kid": "unused"}

    def signed(**claims):
        return jwt.encode({"iat": THEN, "exp": THEN + 600, **claims}, key, algorithm, {"kid": "k1"})

    access = signed(scope="read") if keys_first else "opaque" + "-0a1b2c3d4e5f"
    identity = signed(aud="app", email="ana@mail.test", at_hash=at_hash(access))
    login = request("POST /oauth/token", {"grant_type": "authorization_code"})
    exchanges = [
        exchange("GET /jwks", {"keys": [other, public | {"kid": "k1", "x5c": ["MIIB"]}]}),
        exchange(login, {"id_token": identity, "access_token": access}, started_at=iso(THEN)),
    ][:: 1 if keys_first else -1]
    text = offline.record(*exchanges).read_text()
    assert identity.rpartition(".")[2] not in text
    assert offline.record(*exchanges, name="again.jsonl").read_text() == text

    monkeypatch.setenv("TOOLTAPE_KEY", "another key")
    run = offline.replay("tape.jsonl")
    keys = run.call("GET /jwks").result
    run.call(login, now=iso(time.time() - 5))
    tokens = run.answer.json()
    chosen = jwt.PyJWKSet.from_dict(keys)[jwt.get_unverified_header(tokens["id_token"])["kid"]]
    claims = jwt.decode(tokens["id_token"], chosen.key, [algorithm], audience="app")
    assert "@example." in claims["email"]
    assert claims["at_hash"] == at_hash(tokens["access_token"])
    assert keys["keys"][0] == other
