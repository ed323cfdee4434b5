"""Every code block is read by whatever would read it for a user. Nothing runs here."""

import importlib.util
import json
import re
import subprocess
import tomllib
from fnmatch import fnmatch

import pytest
import yaml
from typer.main import get_command

from tests.docs.pages import (
    GUIDES,
    PAGES,
    TUTORIAL,
    blocks,
    blocks_of,
    programs,
    prose,
    read,
    split_commands,
)
from tests.support.cli import REPOSITORY
from tooltape.cli import app
from tooltape.evals.cases.case import load_case
from tooltape.evals.grading.judge.labels import read_labels
from tooltape.faults.profile import load_profile
from tooltape.project import load_project

CLI = get_command(app)
OUTPUT = ("text", "")


def find_command(arguments):
    command, rest = CLI, arguments[: arguments.index("--")] if "--" in arguments else arguments
    while hasattr(command, "commands") and rest and not rest[0].startswith("-"):
        command, rest = command.commands[rest[0]], rest[1:]
    return command, rest


def check_flags(command, words):
    known = {flag for option in command.params for flag in option.opts} | {"--help"}
    assert {word for word in words if word.startswith("-")} - known == set()


def check_program(words):
    match words:
        case ["tooltape", *arguments]:
            command, rest = find_command(arguments)
            check_flags(command, rest)
            if command is not CLI:  # the root's own flags act as soon as they are parsed
                command.make_context("tooltape", rest)
            if "--" in arguments:
                check_program(arguments[arguments.index("--") + 1 :])
        case ["make", target, *_]:
            assert re.search(rf"^{target}:", read("Makefile"), re.M)
        case ["python", "-m", module, *_]:
            assert importlib.util.find_spec(module)
        case ["python", script, *_] if "/" in script:
            assert (REPOSITORY / script).is_file()
        case ["pip", "install", *options] if extras := re.search(r"\[(.*)\]", options[-1]):
            offered = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
            assert set(extras[1].split(",")) <= offered.keys()
            assert "constraints.txt" in options


def check_script(script):
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for command in split_commands(script):
        for words in programs(command):
            check_program(words)


def load_settings(path):
    project = load_project(path)
    for spec in project.settings.openapi:
        (project.root / spec).write_text('{"openapi": "3.1.0", "paths": {"/a": {"get": {}}}}')
    project.catalog()  # reads the routes


def load_workflow(path):
    jobs = yaml.safe_load(path.read_bytes())["jobs"].values()
    scripts = [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    check_script("\n".join(scripts))


def load_hooks(path):
    ((hook,),) = (repo["hooks"] for repo in yaml.safe_load(path.read_bytes())["repos"])
    check_program([*hook["entry"].split(), "a-changed-file"])
    assert re.search(hook["files"], "cassettes/incident.jsonl")


LOADERS = {
    "tooltape.yaml": load_settings,
    "cases/*": lambda path: load_case(path).case.rules(REPOSITORY),
    "fault_profiles/*": lambda path: load_profile(str(path), REPOSITORY),
    "labels.yaml": read_labels,
    ".github/workflows/*": load_workflow,
    ".pre-commit-config.yaml": load_hooks,
}


@pytest.mark.parametrize("block", blocks("yaml"), ids=str)
def test_yaml_loads_as_the_file_that_it_names(block, tmp_path):
    assert block.file_name, f"start the block with a comment that names one of {list(LOADERS)}"
    (load,) = (load for pattern, load in LOADERS.items() if fnmatch(block.file_name, pattern))
    path = tmp_path / block.file_name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text, encoding="utf-8")
    load(path)


@pytest.mark.parametrize("block", blocks("sh", "console"), ids=str)
def test_commands_parse(block):
    assert block.commands
    check_script("\n".join(block.commands))


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_python_compiles(block):
    compile(block.text, str(block), "exec")


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json_parses(block):
    assert json.loads(block.text)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_prose_have_real_names_and_flags(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        words = [word.strip("[]") for word in span.split()]
        if words[0] == "tooltape" and "COMMAND" not in words[:2]:
            check_flags(*find_command(words[1:]))
        elif words[0] == "make":
            check_program(words)


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_these_checks(page):
    for block in blocks_of(page):
        assert block.language in ("sh", "console", "yaml", "python", "json", *OUTPUT) or (
            # Only test_following.py reads these.
            block.language in ("diff", "js") and block.file_name and page in (TUTORIAL, *GUIDES)
        ), block
        if block.language in OUTPUT:
            assert not re.search(r"^(\$ |tooltape |python |make )", block.text, re.M), block
