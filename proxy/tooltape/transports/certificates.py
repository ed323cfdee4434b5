"""The user's private certificate authority. Only wrapped commands are told to trust it."""

import base64
import hashlib
import ipaddress
import os
import re
import ssl
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import certifi

from tooltape import storage
from tooltape.errors import bad_file

if TYPE_CHECKING:
    from mitmproxy.certs import CertStore

_BASENAME = "mitmproxy"  # the recorder looks for its files under this name
_KEY_SIZE = 2048
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([^-]+)-----END")
# TLS 1.2 has no alert of its own for a missing certificate, and sends "handshake failure".
_CLIENT_ALERT = re.compile(
    r"alert.(certificate|(bad|unsupported).certificate|unknown.ca|handshake.failure)", re.IGNORECASE
)


def authority_folder() -> Path:
    """Made on first use."""
    folder = storage.home() / "ca"
    if not folder.exists():
        from mitmproxy.certs import CertStore  # plain HTTP replay never needs it again

        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "ca")
            draft.mkdir(mode=0o700)
            CertStore.create_store(draft, _BASENAME, _KEY_SIZE, "tooltape", "tooltape local CA")
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another process was first
                    raise
    return folder


def authority_certificate() -> Path:
    return authority_folder() / f"{_BASENAME}-ca-cert.pem"


def write_trust_bundle(path: Path, *more: Path) -> Path:
    """The certificates that this user trusts already, and more."""
    variables = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
    names = [os.environ.get(name) for name in variables]
    names += [ssl.get_default_verify_paths().cafile or certifi.where()]
    usual = dict.fromkeys(Path(name) for name in names if name and Path(name).is_file())
    path.write_bytes(b"\n".join(source.read_bytes() for source in (*more, *usual)))
    return path


def java_trust_store(trusted: Path) -> Path:
    """The certificates of a PEM file as a JKS file beside it, made on first use."""
    path = trusted.with_suffix(".jks")
    if not path.exists():
        found = list(map(base64.b64decode, _PEM.findall(trusted.read_bytes())))
        store = struct.pack(">III", 0xFEEDFEED, 2, len(found))
        for number, der in enumerate(found):  # its kind, alias, date, type and bytes
            store += struct.pack(">IH8sQH5sI", 2, 8, b"%08d" % number, 0, 5, b"X.509", len(der))
            store += der
        seal = hashlib.sha1(b"Mighty Aphrodite" + store, usedforsecurity=False)  # with no password
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(store + seal.digest())
        Path(draft.name).replace(path)
    return path


@cache
def client_context(extra: Path | None) -> ssl.SSLContext:
    """Verifies real APIs with the same trust as the recorder has."""
    with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
        bundle = write_trust_bundle(Path(scratch, "trusted.pem"), *filter(None, [extra]))
        return ssl.create_default_context(cafile=bundle)


def import_aiohttp_without_roots() -> None:
    """Its import reads the system's roots twice, for default contexts, and that is slow.

    Those then trust nobody. So this is only for a process that runs no user's code: tooltape's own
    connections use `client_context`.
    """
    context: Any = ssl.SSLContext
    usual, context.set_default_verify_paths = context.set_default_verify_paths, lambda _: None
    try:
        import_module("aiohttp")
    finally:
        context.set_default_verify_paths = usual


def check_certificates(path: Path | None) -> None:
    if path is None:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError as error:
        raise bad_file(path, "no certificate found in it; give a PEM file") from error
    except OSError as error:
        raise bad_file(path, f"cannot read it: {error.strerror}; check the path") from error


def is_refusal_of_client(error: str) -> bool:
    """Whether OpenSSL's message says that a server wants a client certificate, or another one."""
    return _CLIENT_ALERT.search(error) is not None


@contextmanager
def key_taken_as_sound() -> Iterator[None]:
    """For loading the authority. It was made here, and to test its primes again takes 50 ms."""
    from cryptography.hazmat.primitives.serialization import load_pem_private_key
    from mitmproxy import certs

    names, usual = vars(certs), certs.load_pem_private_key
    names["load_pem_private_key"] = partial(
        load_pem_private_key, unsafe_skip_rsa_key_validation=True
    )
    try:
        yield
    finally:
        names["load_pem_private_key"] = usual


@cache
def _store(folder: Path) -> "CertStore":
    from mitmproxy.certs import CertStore

    with key_taken_as_sound():
        return CertStore.from_store(folder, _BASENAME, _KEY_SIZE)


@lru_cache(maxsize=256)
def context_for(folder: Path, host: str) -> ssl.SSLContext:
    """A TLS server context that passes for a host."""
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    entry = _store(folder).get_cert(host, [name])
    key = entry.privatekey.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1", "h2"])  # h2 only to name a client with no other
    with tempfile.NamedTemporaryFile(dir=folder) as chain:  # ssl reads only from files
        chain.write(entry.cert.to_pem() + key)
        chain.flush()
        context.load_cert_chain(chain.name)
    return context
