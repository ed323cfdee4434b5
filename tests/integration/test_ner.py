"""The `ner` extra, with a real model. `make test-ner` runs these."""

import pytest

from tests.support.offline import exchange, request
from tooltape.errors import TooltapeError
from tooltape.sanitize.ner import load_model

pytestmark = [pytest.mark.integration, pytest.mark.timeout(900)]

MODEL = "dslim/distilbert-NER"
NOTE = "Yesterday Tzeitel Vandersloot said that the Microsoft office in Berlin was shut."
FILLER = "The parcel left the warehouse on time, and the carrier scanned it twice. "


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("model")
    transformers.pipeline("token-classification", model=MODEL).save_pretrained(folder)
    return folder


def test_the_model_finds_what_the_rules_do_not_and_replay_matches_without_it(offline):
    calls = (
        exchange("GET /search?q=Vandersloot", {"id": "tzeitel_v_7"}),
        exchange("GET /parcels/7", {"note": FILLER * 80 + NOTE}),
    )
    assert "Vandersloot" in offline.record(*calls, name="rules.jsonl").read_text()
    offline.settings = {"sanitize": {"ner": MODEL}}
    stored = offline.record(*calls).read_text()
    assert [word for word in ("Tzeitel", "Vandersloot") if word in stored] == []
    assert all(word in stored for word in ("Microsoft", "Berlin", "tzeitel_v_7"))

    offline.settings = {"sanitize": {"ner": "./gone"}}
    run = offline.replay("tape.jsonl")
    run.call("GET /search?q=Vandersloot")
    assert run.answer.json() == {"id": "tzeitel_v_7"}


def test_a_kept_field_is_not_shown_to_the_model(offline):
    offline.settings = {"sanitize": {"ner": MODEL, "keep": ["note"]}}
    assert NOTE in offline.record(exchange(request("POST /notes", {"note": NOTE}), {})).read_text()


def test_a_recorder_takes_the_model_from_a_folder_of_the_project(tooltape, plain_api, model_folder):
    plain_api.routes["*"] = {"note": NOTE}
    tooltape.write("tooltape.yaml", "sanitize: {ner: models/names}")
    (tooltape.folder / "models").mkdir()
    (tooltape.folder / "models/names").symlink_to(model_folder)
    with tooltape.record(cassette="runs/", env={"HF_HUB_OFFLINE": "1"}) as recorder:
        answer = recorder.http.get(plain_api.url, headers={"X-Tooltape-Run": "job-7"})
    assert "Vandersloot" in answer.text
    assert "Vandersloot" not in tooltape.read("runs/job-7.jsonl")
    assert "values replaced: 2 name" in recorder.stderr


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(
        TooltapeError, match=r"nothing is stored without the model.*cannot be loaded"
    ):
        load_model(str(tmp_path))
