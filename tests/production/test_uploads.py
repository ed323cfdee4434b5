"""Cassettes on their way to an object store: a local S3 server, or a folder behind a URL."""

import os
import threading

import boto3
import fsspec
import pytest
from botocore.config import Config
from moto.server import ThreadedMotoServer

from tests.support.api import wait_until
from tests.support.cli import refusal
from tests.support.offline import exchange
from tooltape.errors import TooltapeError
from tooltape.production import uploads as module
from tooltape.production.object_store import ObjectStore
from tooltape.production.run_folder import RunFolder
from tooltape.production.settings import FolderSettings
from tooltape.production.uploads import Uploads
from tooltape.sanitize.key import load_key

SECRET = "dummy-" + "secret" * 3


@pytest.fixture
def s3(monkeypatch):
    """A client, and the variables that lead a recorder to the same server."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    login = {"aws_access_key_id": "dummy", "aws_secret_access_key": SECRET}
    client = boto3.client("s3", "us-east-1", endpoint_url=url, config=Config(proxies={}), **login)
    variables = {name.upper(): value for name, value in login.items()}
    yield client, variables | {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    server.stop()


def test_runs_reach_s3_across_an_outage_and_replace_nothing(tooltape, plain_api, s3):
    client, variables = s3
    variables["http_proxy"] = plain_api.url  # it would answer an upload with an error

    def record(path):
        with tooltape.serving("record", "s3://tapes/rec/", env=variables) as recorder:
            recorder.http.get(f"{plain_api.url}/echo?{path}", headers={"X-Tooltape-Run": "job"})
        assert SECRET not in recorder.stderr
        return recorder.stderr

    def objects():
        keys = (each["Key"] for each in client.list_objects(Bucket="tapes")["Contents"])
        return {key: client.get_object(Bucket="tapes", Key=key)["Body"].read() for key in keys}

    said = record("first")
    assert "no such bucket" in said
    assert "1 cassette not uploaded yet" in said
    client.create_bucket(Bucket="tapes")
    assert "uploaded to s3://tapes/rec/" in record("second")
    before = objects()
    assert b"?first" in before["rec/job.jsonl"]
    assert b"?second" in b"".join(before.values())
    record("third")
    (added,) = objects().items() - before.items()
    assert added[0] not in before
    assert b"?third" in added[1]
    assert not (tooltape.folder / "s3:").exists()


def test_nothing_personal_reaches_the_bucket(tooltape, plain_api, s3):
    client, variables = s3
    client.create_bucket(Bucket="private")
    name, email = "Zorvath Quillane", "zq.1987@shop-mail.com"
    plain_api.routes["GET /note"] = {"note": f"ask {name}"}  # private only by the next answer
    plain_api.routes["*"] = {"customer": {"name": name, "email": email}}
    with tooltape.serving("record", "s3://private/rec/", env=variables) as recorder:
        run = {"X-Tooltape-Run": email}
        recorder.http.get(f"{plain_api.url}/note", headers=run)
        for _ in range(2):  # so that a flag quotes it too
            recorder.http.post(f"{plain_api.url}/refunds", json={"email": email}, headers=run)
    (key,) = (each["Key"] for each in client.list_objects(Bucket="private")["Contents"])
    stored = client.get_object(Bucket="private", Key=key)["Body"].read().decode()
    assert stored.count('"type":"exchange"') == 3
    assert "duplicate_write" in stored
    assert not any(part in key + stored for part in (*name.split(), "zq.1987"))


def open_folder(offline, url, **settings):
    path = offline.folder / "runs"
    settings, uploads = FolderSettings(**settings), Uploads(path, ObjectStore(url))
    return RunFolder(path, load_key(), offline.project.settings.sanitize, settings, uploads=uploads)


def test_only_finished_and_kept_runs_leave(offline):
    store, catalog = offline.folder / "store", offline.project.catalog()
    folder = open_folder(offline, store.as_uri(), sample=0, max_open_runs=1)
    folder.add(exchange("GET /a", {"ok": False}), catalog, "failed")
    folder.add(exchange("GET /a", {}), catalog, "held")
    folder.add(exchange("GET /a", {"ok": False}), catalog, "open")
    wait_until(lambda: folder.uploads.done and not (folder.finishing or folder.uploads.waiting))
    assert os.listdir(store) == ["failed.jsonl"]
    folder.finish()
    assert sorted(os.listdir(store)) == ["failed.jsonl", "open.jsonl"]
    (again := open_folder(offline, store.as_uri())).finish()
    assert again.uploads.done == 0


def test_retention_waits_for_a_store_that_is_down(offline, monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE_S", 0.01)
    (store := offline.folder / "store").write_text("a file, where a folder should be")
    folder = open_folder(offline, store.as_uri(), max_size_mb=1e-6)
    folder.add(exchange("GET /a", {}), offline.project.catalog(), "job")
    folder.finish()
    assert (folder.uploads.waiting, os.listdir(folder.path)) == (1, ["job.jsonl"])
    folder = open_folder(offline, store.as_uri(), max_size_mb=1e-6)
    wait_until(lambda: folder.uploads.failures > 1)
    store.unlink()
    wait_until(lambda: folder.uploads.done)
    folder.finish()
    assert os.listdir(store) == ["job.jsonl"]
    assert not (folder.path / "job.jsonl").exists()


def test_exit_does_not_wait_for_a_store_that_hangs(offline, monkeypatch):
    never = threading.Event()
    monkeypatch.setattr(module, "EXIT_PATIENCE_S", 0.05)
    monkeypatch.setattr(ObjectStore, "add", lambda *_: never.wait())
    folder = open_folder(offline, f"memory://user:{SECRET}@host/rec?token={SECRET}")
    folder.add(exchange("GET /a", {}), offline.project.catalog(), "job")
    folder.finish()
    uploaded, left = folder.describe_outcomes()
    assert uploaded == "0 cassettes uploaded to memory://host/rec/"
    assert left.startswith("1 cassette not uploaded yet")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["s3://bucket/one.jsonl"], "takes a folder of runs"),
        (["s3:/bucket/rec/"], "two slashes"),
        (["nonesuch://bucket/rec/"], "no protocol that fsspec knows"),
        (["runs/", "--upload-to", "elsewhere/"], "must be a URL"),
    ],
)
def test_a_bad_url_is_refused_and_makes_no_folder(tooltape, arguments, problem):
    before = os.listdir(tooltape.folder)
    assert problem in refusal(tooltape.run("record", *arguments, "--", "true"))
    assert os.listdir(tooltape.folder) == before


def test_a_missing_driver_names_its_extra(monkeypatch):
    def missing(_):
        raise ImportError

    monkeypatch.setattr(fsspec, "get_filesystem_class", missing)
    with pytest.raises(TooltapeError, match=r"tooltape\[s3\]"):
        ObjectStore("s3://bucket/rec/")


def test_the_store_cannot_be_the_recorder(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:8080")
    with pytest.raises(TooltapeError, match="names this recorder"):
        ObjectStore("s3://bucket/rec/", own_port=8080)
