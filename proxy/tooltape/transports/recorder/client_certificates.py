"""The certificates with which the recorder proves itself to APIs that ask for one."""

import ssl
from collections.abc import Mapping
from pathlib import Path

from tooltape.errors import bad_file


def check_client_certificates(files: Mapping[str, Path]) -> None:
    for path in files.values():
        try:  # without a password, OpenSSL would ask the terminal for one
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(path, password="")
        except ssl.SSLError as error:
            remedy = "give one PEM file with the certificate and its unencrypted key"
            raise bad_file(path, f"not a client certificate; {remedy}") from error
        except OSError as error:
            raise bad_file(path, f"cannot read it: {error.strerror}; check the path") from error


def link_by_host(files: Mapping[str, Path], folder: Path) -> Path:
    """A folder in which mitmproxy finds each host's file. No key is copied."""
    folder.mkdir()
    for host, path in files.items():
        (folder / f"{host}.pem").symlink_to(path.resolve())
    return folder
