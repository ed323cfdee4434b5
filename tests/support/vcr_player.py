"""Plays an export with vcrpy alone. Its mode is `none`, so no client opens a connection."""

import asyncio

import aiohttp
import httpx
import requests
import urllib3
import vcr
from yarl import URL


def _requests(method, url, headers, body):
    prepared = requests.Request(method, url, headers, data=body).prepare()
    prepared.url = url
    got = requests.Session().send(prepared, allow_redirects=False, proxies={})
    return got.status_code, got.content


def _httpx(method, url, headers, body):
    got = httpx.request(method, url, headers=headers, content=body, verify=False, trust_env=False)
    return got.status_code, got.content


def _urllib3(method, url, headers, body):
    got = urllib3.PoolManager().urlopen(method, url, False, headers=headers, body=body)
    return got.status, got.data


def _aiohttp(method, url, headers, body):
    async def fetch():
        async with aiohttp.ClientSession() as session:
            got = await session.request(
                method, URL(url, encoded=True), headers=headers, data=body, allow_redirects=False
            )
            return got.status, await got.read()

    return asyncio.run(fetch())


CLIENTS = {"requests": _requests, "httpx": _httpx, "urllib3": _urllib3, "aiohttp": _aiohttp}


def play(path, client, exchanges):
    """Sends each request and compares its answer. Gives the number of calls in the file."""
    # For httpx, vcrpy tells an empty body from none.
    match_on = ["method", "uri", *([] if client == "httpx" else ["raw_body"])]
    options = {"record_mode": "none", "serializer": path.suffix[1:], "match_on": match_on}
    with vcr.use_cassette(path, **options) as tape:
        for exchange in exchanges:
            sent, answer = exchange.request, exchange.response
            got = CLIENTS[client](sent.method, sent.url, dict(sent.headers), sent.body or None)
            assert got == (answer.status, answer.body), sent.url
    return len(tape)
