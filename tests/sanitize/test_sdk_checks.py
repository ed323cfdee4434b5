"""Real SDKs check the digests of what they get in replay."""

import hashlib
import sys

import pytest
from moto.server import ThreadedMotoServer

AWS_AGENT = """
    import hashlib, sys, boto3
    login = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    s3, sqs = (
        boto3.client(name, endpoint_url=sys.argv[1], region_name="us-east-1", **login)
        for name in ("s3", "sqs")
    )
    text = "Please write to ana.reyes@mail.test about the parcel."
    md5 = lambda content: hashlib.md5(content).hexdigest()
    where = {"Bucket": "notes", "Key": "note.txt"}
    s3.create_bucket(Bucket="notes")
    put = s3.put_object(**where, Body=text.encode(), ContentType="text/plain")
    [listed] = s3.list_objects_v2(Bucket="notes")["Contents"]
    head = s3.head_object(**where)
    got = s3.get_object(**where, IfMatch=put["ETag"], ChecksumMode="ENABLED")
    body = got["Body"].read()
    assert body == text.encode()
    assert put["ETag"] == listed["ETag"] == head["ETag"] == got["ETag"] == f'"{md5(body)}"'
    assert listed["Size"] == head["ContentLength"] == len(body)
    queue = sqs.create_queue(QueueName="notes")["QueueUrl"]
    assert sqs.send_message(QueueUrl=queue, MessageBody=text)["MD5OfMessageBody"] == md5(body)
    [message] = sqs.receive_message(QueueUrl=queue)["Messages"]
    assert message["MD5OfBody"] == md5(message["Body"].encode())
"""
AWS_ENVIRONMENT = {"AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture
def aws():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


def test_boto3_finds_every_digest_and_length_true(tooltape, aws):
    command = ("--", sys.executable, tooltape.write("agent.py", AWS_AGENT), aws)
    for mode in ("record", "replay"):
        result = tooltape.run(mode, "tape.jsonl", *command, env=AWS_ENVIRONMENT)
        assert result.returncode == 0, result.stderr
    digest = hashlib.md5(b"Please write to ana.reyes@mail.test about the parcel.").hexdigest()
    assert digest not in tooltape.read()
    scan = tooltape.run("scan", "tape.jsonl")
    assert scan.returncode == 0, scan.stdout
