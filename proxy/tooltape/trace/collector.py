"""Sends spans to an OTLP/HTTP endpoint. It needs the `otel` extra."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import requests
from google.protobuf.message import DecodeError
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from yarl import URL

from tooltape.errors import TooltapeError

_PATH = "/v1/traces"
_BATCH_CHARACTERS = 1_000_000
"""Each prompt repeats the ones before it, so a long run outgrows what endpoints take at once."""


def traces_url(endpoint: str | None) -> URL:
    """The flag, or else the standard variables. There is no default to send to by accident."""
    base = endpoint or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT", "")
    whole = "" if endpoint else os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
    if not (whole or base):
        raise TooltapeError("give -o FILE or --endpoint URL, or set OTEL_EXPORTER_OTLP_ENDPOINT")
    protocols = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    if not endpoint and next(filter(None, map(os.environ.get, protocols)), "") == "grpc":
        raise TooltapeError("gRPC is not supported; give the collector's HTTP port as --endpoint")
    with suppress(ValueError):
        url = URL(whole or base)
        if url.scheme in ("http", "https") and url.host:
            path = url.path if whole else url.path.rstrip("/").removesuffix(_PATH) + _PATH
            return url.with_path(path).with_query(url.query)
    raise TooltapeError("the endpoint is not an HTTP URL; write it as http://localhost:4318")


def without_credentials(url: URL) -> str:
    return str(url.with_user(None).with_query(None))


def send(spans: Sequence[ReadableSpan], url: URL) -> None:
    # The SDK logs a malformed header with its value, which is usually a key.
    logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
    with _CheckingSession() as witness:
        try:
            exporter = OTLPSpanExporter(str(url), session=witness)
        except ValueError:
            problem = "an OTEL_EXPORTER_OTLP_* variable is not valid; check TIMEOUT and COMPRESSION"
            raise TooltapeError(problem) from None
        sent = 0
        for batch in _batches(spans):
            if exporter.export(batch) is not SpanExportResult.SUCCESS or witness.problem:
                problem = witness.problem or "the SDK refused the spans; write them with -o FILE"
                where = f"{without_credentials(url)} after {sent} of {len(spans)} spans"
                raise TooltapeError(f"cannot send to {where}: {problem}")
            sent += len(batch)


def _batches(spans: Sequence[ReadableSpan]) -> Iterator[Sequence[ReadableSpan]]:
    start = size = 0
    for position, span in enumerate(spans):
        own = sum(len(key) + len(str(value)) for key, value in (span.attributes or {}).items())
        if size and size + own > _BATCH_CHARACTERS:
            yield spans[start:position]
            start, size = position, 0
        size += own
    yield spans[start:]


class _CheckingSession(requests.Session):
    """The SDK gives no cause for a failure, and takes redirects and rejections for success."""

    problem: str | None = None
    """With the latest request."""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            response = super().send(request, **options | {"allow_redirects": False})
        except requests.exceptions.SSLError:
            self.problem = "TLS failed; check the scheme and OTEL_EXPORTER_OTLP_CERTIFICATE"
            raise
        except OSError as error:
            self.problem = f"no answer ({type(error).__name__}); check that a collector is there"
            raise
        self.problem = _problem_with(response)
        return response


def _problem_with(response: requests.Response) -> str | None:
    status = response.status_code
    if status in (401, 403):
        return f"HTTP {status}; check the key in OTEL_EXPORTER_OTLP_HEADERS"
    if status >= 300:
        return f"HTTP {status}; check the URL and the collector's log"
    media_type = response.headers.get("content-type", "")
    if media_type.startswith("text/html"):
        return "a web page answered; give the URL of the OTLP endpoint"
    with suppress(DecodeError):  # some endpoints answer in JSON
        partial = ExportTraceServiceResponse.FromString(response.content).partial_success
        if partial.rejected_spans:
            return f"it rejected {partial.rejected_spans}; see the collector's log"
    return None
