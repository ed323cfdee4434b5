"""The HTTP clients that `doctor` tries, each as a program that sends one GET to its argument."""

from dataclasses import dataclass
from pathlib import Path

NOT_INSTALLED = 3
"""The exit code of a trial whose package is missing."""


@dataclass(frozen=True)
class Client:
    name: str
    command: tuple[str, ...]
    """The word `python` stands for the agent's interpreter."""
    way: str
    """How it comes through the proxy."""
    remedy: str = "set its proxy to $TOOLTAPE_URL"
    """If it goes around."""


def _python(module: str, call: str) -> tuple[str, ...]:
    load = f"try: import {module}\nexcept ImportError: sys.exit({NOT_INSTALLED})"
    return ("python", "-c", f"import sys\nurl = sys.argv[1]\n{load}\n{call}")


_AIOHTTP = """import asyncio
async def main():
    async with aiohttp.ClientSession() as session: await session.get(url)
asyncio.run(main())"""
_STRIPE = """stripe.enable_telemetry, stripe.max_network_retries = False, 0
stripe.api_base = url
stripe.Balance.retrieve(api_key="dummy")"""
_BOTO3 = """import os, botocore.config
for name in [name for name in os.environ if name.startswith("AWS_") and name != "AWS_CA_BUNDLE"]:
    del os.environ[name]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull)
once = botocore.config.Config(retries={"total_max_attempts": 1})
keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
boto3.client("s3", "us-east-1", endpoint_url=url, config=once, **keys).list_buckets()"""
_USUAL = "https_proxy and SSL_CERT_FILE"

CLIENTS = (
    Client("urllib", _python("urllib.request", "urllib.request.urlopen(url)"), _USUAL),
    Client(
        "requests", _python("requests", "requests.get(url)"), "https_proxy and REQUESTS_CA_BUNDLE"
    ),
    Client("httpx", _python("httpx", "httpx.get(url)"), _USUAL),
    Client("httpx2", _python("httpx2", "httpx2.get(url)"), _USUAL),
    Client("aiohttp", _python("aiohttp", _AIOHTTP), "a start-up shim and SSL_CERT_FILE"),
    Client("stripe", _python("stripe", _STRIPE), "https_proxy and a start-up shim"),
    Client("boto3", _python("boto3", _BOTO3), "https_proxy and AWS_CA_BUNDLE"),
    Client(
        "urllib3",
        _python("urllib3", "urllib3.PoolManager(retries=False).request('GET', url)"),
        _USUAL,
        "if the agent calls it directly, use a ProxyManager with $TOOLTAPE_URL",
    ),
    Client("curl", ("curl", "--silent"), "https_proxy and CURL_CA_BUNDLE"),
    Client(
        "node fetch",
        ("node", "-e", "fetch(process.argv[1])"),
        "NODE_USE_ENV_PROXY and NODE_EXTRA_CA_CERTS",
        "use a Node that reads NODE_USE_ENV_PROXY, or --reverse URL",
    ),
    Client(
        "java",
        ("java", "-XX:TieredStopAtLevel=1", str(Path(__file__).with_name("JavaClient.java"))),
        "its own proxy and trust settings",
        "give it https.proxyHost and a trust store, or use --reverse URL",
    ),
)
