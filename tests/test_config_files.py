import pytest

from tooltape.config_files import read_settings
from tooltape.errors import TooltapeError
from tooltape.faults.profile import Profile
from tooltape.project import ProjectSettings, load_project

CLEAN = "tools:\n  search:\n    effect: read\nmatch_headers: [X-Tenant]\n"


@pytest.mark.parametrize(
    ("model", "text", "message"),
    [
        (ProjectSettings, "\ntool: {}", ":2: unknown key 'tool'; did you mean 'tools'?"),
        (ProjectSettings, "tools:\n  - a", ":1: tools: expected keys with values"),
        (ProjectSettings, "tools:\n  a: {effect: reed}", ":2: tools.a.effect: wrong value; it"),
        (ProjectSettings, "tools:\n  a:\n    route: /orders", ":3: tools.a.route: "),
        (ProjectSettings, "tools:\n  a:\n  a:", ":3: the key 'a' stands twice"),
        (ProjectSettings, "tools:\n\ta:", ":2: not valid YAML"),
        (ProjectSettings, "agent: {command: !!int x}", ": a value does not fit its type"),
        (ProjectSettings, "agent: !!python/name:os.getcwd", ":1: not valid YAML"),
        (ProjectSettings, "tools:\n\xa0\xa0a:", ":2: this line holds a no-break space"),
        (Profile, "```yaml\nrules: []\n```", ":1: not valid YAML: this line of ``` came"),
        (Profile, "", ":1: the key 'rules' is missing"),
        (Profile, "rules:\n- fault: timeot", ":2: rules[0]: unknown fault 'timeot'; did you"),
        (Profile, "rules:\n- fault: empty\n  rate: 20", ":3: rules[0].rate: wrong value"),
        (Profile, "rules:\n- fault: empty\n  tols: a", ":3: rules[0]: unknown key 'tols'"),
    ],
)
def test_errors_point_at_the_line(tmp_path, model, text, message):
    path = tmp_path / "file.yaml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(TooltapeError) as caught:
        read_settings(path, model)
    assert str(caught.value).startswith(f"{path}{message}")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("Tenant", "Tenant\xa0").encode(),
        CLEAN.replace("\n", " \r\n").encode(),
        f"---\n{CLEAN}agent:\nsanitize:\n".encode(),
        CLEAN.replace("[X-Tenant]", "X-Tenant").encode(),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert load_project(tmp_path / "saved.yaml").settings.model_dump(exclude_defaults=True) == {
        "tools": {"search": {"effect": "read"}},
        "match_headers": ["X-Tenant"],
    }


@pytest.mark.parametrize("name", ["tooltape.yaml", "tooltape.yml"])
def test_the_nearest_settings_upward_count(tmp_path, monkeypatch, name):
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "tooltape.yaml").write_text("match_headers: [Far]")
    (tmp_path / "project" / name).write_text(CLEAN)
    monkeypatch.chdir(tmp_path / "project/src")
    project = load_project()
    assert (project.root, project.settings.match_headers) == (tmp_path / "project", ["X-Tenant"])
