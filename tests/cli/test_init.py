import json
import re

from jsonschema import validate

from tests.support.cli import refusal
from tests.support.specs import openapi, operation, save
from tooltape.config_files import read_document
from tooltape.project import ProjectSettings, load_project


def test_init_adds_what_is_missing_and_overwrites_nothing(tooltape):
    tooltape.write(".gitignore", "dist/")
    assert tooltape.run("init").returncode == 0
    assert tooltape.read(".gitignore") == "dist/\n*.partial\nruns/\n"
    assert all((tooltape.folder / n).is_dir() for n in ("cassettes", "fault_profiles", "cases"))
    assert load_project(tooltape.folder / "tooltape.yaml").settings.tools == {}

    uncommented = re.sub(r"(?m)^# (?=[a-z_]+:| )", "", tooltape.read("tooltape.yaml"))
    settings = load_project(tooltape.write("tooltape.yaml", uncommented)).settings
    assert list(settings.tools) == ["get_order", "search", "refund", "lookup"]
    shown = {key for key in ProjectSettings.model_fields if f"\n{key}:" in uncommented}
    assert shown >= {"agent", "live", "stubs", "record", "eval", "gate", "judge"}
    schema = re.match(r"# yaml-language-server: \$schema=(\S+)", uncommented)[1]
    validate(read_document(tooltape.folder / "tooltape.yaml"), json.loads(tooltape.read(schema)))

    assert "set up already" in tooltape.run("init").stderr
    assert tooltape.read("tooltape.yaml") == uncommented
    assert tooltape.read(".gitignore").count("runs/") == 1


def test_init_drafts_tools_and_leaves_existing_settings_alone(tooltape):
    assert "cannot read it" in refusal(tooltape.run("init", "--from", "spec.json"))
    assert not (tooltape.folder / "tooltape.yaml").exists()

    save(tooltape.folder / "spec.json", openapi({"/search": {"post": operation("search")}}))
    assert "1 marked CONFIRM" in tooltape.run("init", "--from", "spec.json").stderr
    assert (
        load_project(tooltape.folder / "tooltape.yaml").settings.tools["search"].effect == "write"
    )

    tooltape.write("tooltape.yaml", "# mine")
    assert "  search: {route:" in tooltape.run("init", "--from", "spec.json").stdout
    assert tooltape.read("tooltape.yaml") == "# mine"
