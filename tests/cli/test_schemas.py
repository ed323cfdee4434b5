import json
from typing import get_args

import pytest
from jsonschema import Draft7Validator
from pydantic import ValidationError

from tests.support.cli import REPOSITORY, refusal
from tooltape.config_files import Settings, read_document
from tooltape.project.schemas import MODELS, schema_text

PLACES = {
    "settings": ["tooltape.yaml", "examples/**/tooltape.yaml", "tests/samples/*/tooltape.yaml"],
    "case": ["cases/**/*.yaml", "examples/**/cases/**/*.yaml", "tests/samples/*/case.yaml"],
    "faults": ["fault_profiles/*.yaml", "tests/samples/*/faults.yaml"],
}
RULE = {"fault": "reset"}
ITEMS = [None, "a", "off", "No", "3", "0.25", 0, 1, 0.25, 503, {}, {"a": 1}, {"tool": 7}, RULE]
VALUES = [*ITEMS, *([item] for item in ITEMS), [], [1, 2], {"rules": [RULE]}, False]


@pytest.fixture(scope="module")
def schemas():
    return {kind: json.loads(schema_text(kind)) for kind in MODELS}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
        parts = [field.annotation for field in annotation.model_fields.values()]
    else:
        parts = get_args(annotation)
    for part in parts:
        yield from models_in(part)


def is_accepted(model, key, value):
    try:
        model.model_validate({key: value})
    except ValidationError as error:
        return all(e["type"] == "missing" and e["loc"][0] != key for e in error.errors())
    return True


@pytest.mark.parametrize("kind", MODELS)
def test_the_committed_schema_is_current(schemas, kind):
    Draft7Validator.check_schema(schemas[kind])
    committed = json.loads((REPOSITORY / "schemas" / f"{kind}.schema.json").read_bytes())
    is_current = committed == schemas[kind]  # too long for a diff
    assert is_current, "run: tooltape schema --out schemas"


@pytest.mark.parametrize("kind", MODELS)
def test_the_repositorys_own_files_fit(schemas, kind):
    paths = [path for pattern in PLACES[kind] for path in REPOSITORY.glob(pattern)]
    assert paths
    validator = Draft7Validator(schemas[kind])
    assert [path for path in paths if not validator.is_valid(read_document(path))] == []


@pytest.mark.parametrize("kind", MODELS)
def test_every_key_takes_whatever_the_product_takes_there(schemas, kind):
    """But for true and false as numbers, which editors would then offer."""
    whole, root = schemas[kind], MODELS[kind][1]
    validator, refused = Draft7Validator(whole), []
    for model in set(models_in(root)):
        own = whole if model is root else whole["$defs"][model.__name__]
        own = own.get("anyOf", [own])[0]
        assert own["additionalProperties"] is False
        for key, field in own["properties"].items():
            is_numeric = '"integer"' in (text := json.dumps(field)) or '{"type": "number"}' in text
            is_numeric |= "minimum" in text.lower()
            refused += (
                (model.__name__, key, value)
                for value in VALUES
                if not (value is False and is_numeric and "boolean" not in text)
                and (value is not None or key not in own.get("required", ()))
                and is_accepted(model, key, value)
                and not validator.evolve(schema=field).is_valid(value)
            )
    assert refused == []


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("settings", {"agnet": {}}),
        ("settings", {"tools": {"a": {"efect": "read"}}}),
        ("settings", {"eval": {"trials": 0}}),
        ("settings", {"sanitize": {"patterns": {"regexp": "a"}}}),
        ("case", {"expect": {"must_cal": "a"}}),
        ("case", {"expect": {"must_call": [{"tool": "a", "argument": {}}]}}),
        ("case", {"faults": {"fault": "rset"}}),
        ("case", {"simulate": "maybe"}),
        ("faults", {"rules": [{"tool": "a"}]}),
        ("faults", {"rules": [None]}),
        ("faults", {"rules": [{"fault": "reset", "retry_after": 1}]}),
        ("faults", {}),
    ],
)
def test_what_the_product_refuses_is_marked(schemas, kind, document):
    with pytest.raises(ValidationError):
        MODELS[kind][1].model_validate(document)
    assert not Draft7Validator(schemas[kind]).is_valid(document)


def test_the_command_prints_a_schema(tooltape, schemas):
    assert json.loads(tooltape.run("schema", "case").stdout) == schemas["case"]
    assert "name a schema" in refusal(tooltape.run("schema"))
