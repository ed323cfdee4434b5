"""The real aiohttp, stripe and boto3 packages, recorded and replayed with no change to them."""

import json
import zlib
from urllib.parse import parse_qs

import pytest

AIOHTTP = """
    import asyncio, sys, aiohttp

    async def main(url):
        async with aiohttp.ClientSession(base_url=url, trust_env=False) as session:
            print(await (await session.get("/moved")).json())
            print(await (await session.post("/refunds", json={"amount": 42})).json())
        async with aiohttp.request("GET", f"{url}/orders/1") as response:
            print(await response.json())

    asyncio.run(main(sys.argv[1]))
"""
STRIPE = """
    import asyncio, os, sys, stripe

    stripe.enable_telemetry = False
    stripe.api_base, stripe.api_key = sys.argv[1], os.environ["STRIPE_API_KEY"]
    print(stripe.Charge.retrieve("ch_1").refunded)
    print(stripe.Refund.create(charge="ch_1", amount=4200).amount)

    async def through(http):
        bases = {"api": sys.argv[1]}
        client = stripe.StripeClient(stripe.api_key, base_addresses=bases, http_client=http)
        print((await client.v1.charges.retrieve_async("ch_1")).refunded)
        await http.close_async()

    asyncio.run(through(stripe.HTTPXClient()))
    asyncio.run(through(stripe.AIOHTTPClient()))
"""
BOTO3 = """
    import sys, boto3

    table = boto3.client("dynamodb", endpoint_url=sys.argv[1])
    key = {"id": {"S": "1042"}}
    put = {"TableName": "orders", "Item": key | {"state": {"S": "refunded"}}}
    print(table.get_item(TableName="orders", Key=key)["Item"]["state"]["S"])
    table.transact_write_items(TransactItems=[{"Put": put}])  # with a random ClientRequestToken
    print(table.get_item(TableName="orders", Key=key)["Item"]["state"]["S"])

    files = boto3.client("s3", endpoint_url=sys.argv[1])
    files.put_object(Bucket="receipts", Key="a b/1042.txt", Body=b"paid in full")
    print(files.get_object(Bucket="receipts", Key="a b/1042.txt")["Body"].read().decode())
"""
SECRET = "q7Zr" * 6


@pytest.fixture
def both_ways(tooltape):
    """Records an agent, replays it with the API out of reach, and gives the lines it printed."""

    def run(source, api, env=None):
        agent = ("--", "python", tooltape.write("agent.py", source), api.url)
        upstream = ("--upstream-ca", tooltape.upstream_ca)
        recorded = tooltape.run("record", "tape.jsonl", *upstream, *agent, env=env)
        assert recorded.returncode == 0, recorded.stderr
        assert len(tooltape.exchanges()) == len(api.seen)
        assert SECRET not in tooltape.read()

        connections = api.connections
        replayed = tooltape.run("replay", "tape.jsonl", "--trace", "trace.jsonl", *agent, env=env)
        assert (replayed.returncode, replayed.stdout) == (0, recorded.stdout), replayed.stderr
        assert tooltape.summary()["sources"] == {"recorded": len(api.seen)}
        assert api.connections == connections
        return replayed.stdout.splitlines()

    return run


@pytest.mark.parametrize("server", ["api", "plain_api"])
def test_aiohttp(request, both_ways, tooltape, server):
    api = request.getfixturevalue(server)
    api.routes["GET /moved"] = lambda call: call.reply(
        status=302, headers={"Location": "/orders/1"}
    )
    api.routes["GET /orders/1"] = {"id": 1}
    api.routes["POST /refunds"] = lambda call: call.seen.json
    netrc = tooltape.write("netrc", "machine 127.0.0.1 login app password dummy")

    assert both_ways(AIOHTTP, api, {"NETRC": str(netrc)}) == [
        "{'id': 1}",
        "{'amount': 42}",
        "{'id': 1}",
    ]
    assert [seen.headers["Authorization"] for seen in api.seen] == [None] * 4


def test_stripe(both_ways, api):
    charge = {"id": "ch_1", "object": "charge", "refunded": False}

    def refund(call):
        charge["refunded"] = True
        amount = int(parse_qs(call.seen.body)[b"amount"][0])
        return {"id": "re_1", "object": "refund", "amount": amount}

    api.routes |= {"GET /v1/charges/ch_1": charge, "POST /v1/refunds": refund}
    key = "_".join(["sk", "test", SECRET])

    assert both_ways(STRIPE, api, {"STRIPE_API_KEY": key}) == ["False", "4200", "True", "True"]
    assert {seen.headers["Authorization"] for seen in api.seen} == {f"Bearer {key}"}


def test_boto3(both_ways, api):
    item, files = {"id": {"S": "1042"}, "state": {"S": "paid"}}, {}

    def dynamodb(call):
        for action in call.seen.json.get("TransactItems", []):
            item.update(action["Put"]["Item"])
        answer = {"Item": item} if call.headers["X-Amz-Target"].endswith(".GetItem") else {}
        body = json.dumps(answer).encode()
        checksum = zlib.crc32(body)  # the client checks it
        call.reply(
            body, headers={"Content-Type": "application/x-amz-json-1.0", "x-amz-crc32": checksum}
        )

    def s3(call):
        if call.command == "PUT":
            files[call.path] = call.seen.body.split(b"\r\n")[1]  # in aws-chunked framing
        call.reply(files[call.path] if call.command == "GET" else b"")

    api.routes |= {"POST /": dynamodb, "*": s3}
    env = {
        "AWS_ACCESS_KEY_ID": "AK" + "IA" + "Q7ZR" * 4,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    assert both_ways(BOTO3, api, env) == ["paid", "refunded", "paid in full"]
