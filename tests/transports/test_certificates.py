import os
import ssl

import pytest

from tests.support.api import wait_until
from tooltape.errors import TooltapeError
from tooltape.transports import certificates


def test_the_authority_is_private_whatever_the_umask(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAPE_HOME", str(tmp_path / "home"))
    before = os.umask(0)
    try:
        folder = certificates.authority_folder()
    finally:
        os.umask(before)
    keys = [folder / "mitmproxy-ca.pem", folder / "mitmproxy-ca.p12"]
    assert [path.stat().st_mode & 0o777 for path in (folder, *keys)] == [0o700, 0o600, 0o600]
    assert b"PRIVATE" not in certificates.authority_certificate().read_bytes()


def test_a_strict_client_accepts_names_and_addresses(rig):
    hosts = ["api.shop.test", "127.0.0.1", "[::1]", f"{'a' * 60}.shop.test", "a_b.shop.test"]
    for server in (rig.record, rig.replay):
        with server() as proxy:  # neither dials out before a request
            for host in hosts:
                with proxy.tunnel(f"https://{host}:9") as line:
                    assert line.getpeercert()["subjectAltName"]


def test_a_client_that_distrusts_the_authority_is_reported(rig):
    origin = "https://127.0.0.1:9"
    for server, owner in ((rig.record, "capture_addon"), (rig.replay, "replayer")):
        with server() as proxy:
            proxy.trust = ssl.create_default_context()
            with pytest.raises(ssl.SSLCertVerificationError):
                proxy.tunnel(origin)
            failed = getattr(rig, owner).failed_handshakes
            wait_until(failed.total)
        assert failed == {origin: 1}


def test_a_file_without_certificates_is_refused(tmp_path):
    (tmp_path / "ca.pem").write_text("hello")
    with pytest.raises(TooltapeError, match="no certificate"):
        certificates.check_certificates(tmp_path / "ca.pem")
