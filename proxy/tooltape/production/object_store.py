"""A place behind an fsspec URL, where cassettes are only ever added."""

import hashlib
import inspect
import logging
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from tooltape.errors import TooltapeError
from tooltape.launch.environment import PROXY_VARIABLES

_URL = re.compile(r"((?:[A-Za-z][A-Za-z0-9+.-]*::)*[A-Za-z][A-Za-z0-9+.-]*)://")
_S3 = ("s3", "s3a")
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "FSSPEC_S3_ENDPOINT_URL")


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


class ObjectStore:
    """Nothing is dialled before the first `add`, so a store that is down stops no recorder."""

    def __init__(self, url: str, proxy: str | None = None, own_port: int = 0) -> None:
        if not (start := _URL.match(url)):
            raise TooltapeError("upload_to must be a URL, such as s3://bucket/rec/")
        self._url, self._proxy, self._protocol = url, proxy, start[1]
        place = url[start.end() :].rpartition("@")[2].partition("?")[0].rstrip("/")
        self.shown = f"{start[0]}{place}/"
        """Without credentials."""
        self.id = hashlib.sha256(self.shown.encode(errors="replace")).hexdigest()[:16]
        if not place or self._protocol in ("http", "https"):
            raise TooltapeError(f"{self.shown} is no store; give a URL such as s3://bucket/rec/")
        for protocol in self._protocol.split("::"):
            _require_driver(protocol)
        if self._protocol in _S3:
            _refuse_for_s3(url, own_port)
        # They may name this very recorder. Its APIs are not reached through them either.
        for name in [name for name in os.environ if name.lower() in PROXY_VARIABLES]:
            del os.environ[name]
        for library in ("fsspec", "s3fs", "botocore", "aiobotocore"):  # they quote what they sent
            logging.getLogger(library).setLevel(logging.CRITICAL)

    def add(self, name: str, content: bytes) -> None:
        """If the name is taken by other content, this goes under `NAME.HASH.jsonl`."""
        files, root = self._opened
        plain = PurePosixPath(name)
        own = f"{plain.stem}.{hashlib.sha256(content).hexdigest()[:12]}{plain.suffix}"
        if not files.async_impl:  # an object store has no folders, and would make the bucket
            files.makedirs(root, exist_ok=True)
        files.invalidate_cache()
        with suppress(PermissionError, FileExistsError):  # it may only write, or lost a race
            try:
                size = files.size(f"{root}/{name}")
            except FileNotFoundError:
                return self._create(f"{root}/{name}", content)
            if size == len(content) and files.cat_file(f"{root}/{name}") == content:
                return None
        files.pipe_file(f"{root}/{own}", content)
        return None

    def _create(self, path: str, content: bytes) -> None:
        files, _ = self._opened
        is_s3 = self._protocol in _S3
        can_refuse = is_s3 and "mode" in inspect.signature(files._pipe_file).parameters
        if can_refuse:  # another recorder may have a part of the same run
            try:
                files.pipe_file(path, content, mode="create")
            except OSError as error:  # also from a store that knows no conditional write
                raise FileExistsError from error
        else:
            files.pipe_file(path, content)

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        import fsspec

        options = {}
        if self._proxy and self._protocol in _S3:
            own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
            proxies = dict.fromkeys(("http", "https"), self._proxy)
            options["config_kwargs"] = {"proxies": proxies} | own
        files, root = fsspec.core.url_to_fs(self._url, **options)
        return files, root.rstrip("/")


def _require_driver(protocol: str) -> None:
    import fsspec

    try:
        fsspec.get_filesystem_class(protocol)
    except ValueError:
        raise TooltapeError(f"{protocol}:// is no protocol that fsspec knows; check it") from None
    except ImportError as error:
        remedy = "install 'tooltape[s3]'" if protocol in _S3 else str(error)
        raise TooltapeError(f"the driver for {protocol}:// is missing; {remedy}") from None


def _refuse_for_s3(url: str, own_port: int) -> None:
    if "@" in url:
        raise TooltapeError("an S3 URL takes no login; set AWS_ACCESS_KEY_ID and its secret")
    for name in _ENDPOINT_VARIABLES:
        with suppress(ValueError):
            endpoint = urlsplit(os.environ.get(name, ""))
            if endpoint.port == own_port and endpoint.hostname in ("localhost", "127.0.0.1"):
                raise TooltapeError(f"{name} names this recorder; give it the store's own address")
