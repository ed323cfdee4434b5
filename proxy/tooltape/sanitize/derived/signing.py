"""The keys that sign the stand-ins of tokens, and stand in for the issuer's in a recorded JWKS.

They are no secret: anyone who replays must be able to sign a token anew when its lifetime moves.
Only a cassette's key set ever lists them, so no real server accepts what they sign. Every
signature is deterministic, so that one token has one stand-in.
"""

import base64
import hashlib
from datetime import datetime
from functools import cache
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

_HASHES = {"256": hashes.SHA256(), "384": hashes.SHA384(), "512": hashes.SHA512()}
_CURVES = {"P-256": ec.SECP256R1(), "P-384": ec.SECP384R1(), "P-521": ec.SECP521R1()}
_CURVE_OF = {"ES256": "P-256", "ES384": "P-384", "ES512": "P-521"}
_EXPONENT, _RSA_BYTES = 65537, 256
_VALIDITY = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2100-01-01")
_TO_NEXT_PRIME = {"p": 58, "q": 138}


def _seed(label: str, size: int) -> bytes:
    return hashlib.shake_256(f"tooltape {label}".encode()).digest(size)


@cache
def _rsa() -> rsa.RSAPrivateKey:
    p, q = (
        (int.from_bytes(_seed(label, _RSA_BYTES // 2)) | 3 << 1022 | 1) + distance
        for label, distance in _TO_NEXT_PRIME.items()
    )
    d = pow(_EXPONENT, -1, (p - 1) * (q - 1))
    public = rsa.RSAPublicNumbers(_EXPONENT, p * q)
    numbers = rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public)
    return numbers.private_key(unsafe_skip_rsa_key_validation=True)


@cache
def _elliptic(curve: str) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(_seed(curve, 31)), _CURVES[curve])


def _edwards() -> ed25519.Ed25519PrivateKey:
    return ed25519.Ed25519PrivateKey.from_private_bytes(_seed("Ed25519", 32))


def sign(algorithm: str, message: bytes) -> bytes | None:
    """None for an algorithm that needs a shared secret, or that has no deterministic form."""
    if algorithm == "EdDSA":
        return _edwards().sign(message)
    if algorithm[:2] == "RS" and algorithm[2:] in _HASHES:
        return _rsa().sign(message, padding.PKCS1v15(), _HASHES[algorithm[2:]])
    if algorithm not in _CURVE_OF:
        return None
    key = _elliptic(_CURVE_OF[algorithm])
    signature = key.sign(message, ec.ECDSA(_HASHES[algorithm[2:]], deterministic_signing=True))
    size = (key.key_size + 7) // 8
    return b"".join(half.to_bytes(size) for half in utils.decode_dss_signature(signature))


def stand_in_key(jwk: dict[str, Any]) -> dict[str, Any]:
    """The same entry of a key set, with the public key that `sign` uses."""
    public: rsa.RSAPublicKey | ec.EllipticCurvePublicKey | ed25519.Ed25519PublicKey
    curve = str(jwk.get("crv"))
    if jwk["kty"] == "RSA" and "n" in jwk:
        public = _rsa().public_key()
        parts = {"n": public.public_numbers().n.to_bytes(_RSA_BYTES), "e": _EXPONENT.to_bytes(3)}
    elif curve in _CURVES:
        public = _elliptic(curve).public_key()
        point, size = public.public_numbers(), (public.key_size + 7) // 8
        parts = {"x": point.x.to_bytes(size), "y": point.y.to_bytes(size)}
    elif curve == "Ed25519":
        public = _edwards().public_key()
        parts = {"x": public.public_bytes_raw()}
    else:
        return jwk
    new = jwk | {
        n: base64.urlsafe_b64encode(part).decode().rstrip("=") for n, part in parts.items()
    }
    if "x5c" in jwk:  # some clients take the key from its certificate
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "tooltape")])
        draft = x509.CertificateBuilder(name, name, public, 1, *_VALIDITY)
        certificate = draft.sign(_rsa(), hashes.SHA256()).public_bytes(serialization.Encoding.DER)
        new["x5c"] = [base64.b64encode(certificate).decode()]
    return new
