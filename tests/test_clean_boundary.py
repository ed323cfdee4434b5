"""The writers accept only `Clean` values, which is worth nothing if anyone may make one."""

import ast
import re

from tests.support.cli import REPOSITORY

PACKAGE = REPOSITORY / "proxy/tooltape"


def constructs_clean(source):
    nodes = list(ast.walk(ast.parse(source)))
    aliases = (node for node in nodes if isinstance(node, ast.alias) and node.name == "Clean")
    names = {"Clean", *(alias.asname for alias in aliases)}
    called = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    return any(name.partition("[")[0].rpartition(".")[2] in names for name in called)


def test_only_the_sanitize_package_constructs_clean():
    makers = [path for path in PACKAGE.rglob("*.py") if constructs_clean(path.read_bytes())]
    assert {path.relative_to(PACKAGE).parts[0] for path in makers} == {"sanitize"}


def modules_that_call(is_wanted):
    def calls(path):
        return (
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)
        )

    paths = (path for path in PACKAGE.rglob("*.py") if any(map(is_wanted, calls(path))))
    return {path.relative_to(PACKAGE).as_posix() for path in paths}


def writes_a_file(call):
    name = ast.unparse(call.func).rpartition(".")[2]
    words = [ast.unparse(argument) for argument in (*call.args, *call.keywords)]
    is_for_writing = any(
        re.fullmatch(r"(mode=)?'[wxa][b+]*'|.*O_(WRONLY|RDWR).*", w) for w in words
    )
    always = {"write_text", "write_bytes", "replacing", "create_once", "copytree", "extractall"}
    return name in always or (name == "open" and is_for_writing)


def test_files_are_written_only_by_writers_of_clean_values():
    assert modules_that_call(writes_a_file) == {
        "cassette/writer.py",
        "sanitize/files.py",
        "trace/writer.py",
        "production/stored_files.py",  # a stored file again, with more of it replaced
        "storage.py",  # what those three are built on
        # These write nothing that comes from traffic:
        "client/notices.py",  # a run's port and folder
        "embed/pytest_cassettes.py",  # a copy of a finished cassette, and its path
        "evals/executors/bundle.py",  # copies of the project and of finished trials
        "evals/executors/cluster.py",  # an empty setting for Ray
        "evals/results/shards.py",  # copies of finished trials
        "evals/trials/scratch.py",  # a case's own files, for the agent
        "launch/namespace_network.py",  # its private resolv.conf
        "launch/repeated_input.py",  # a pipe to the agent's stdin
        "launch/supervisor.py",  # /proc
        "pattern_cache.py",  # the regular expressions of tooltape's source
        "production/flags.py",  # a finished cassette, with what graders quote from it
        "production/outcomes.py",  # a cassette that was sampled out, as it was
        "production/uploads.py",  # a file's size and time
        "project/new.py",  # two lines of .gitignore
        "sanitize/key.py",
        "transports/certificates.py",
    }


def test_only_readers_of_tooltapes_own_files_and_words_vouch_for_a_value():
    assert modules_that_call(lambda call: ast.unparse(call.func).endswith("already_clean")) == {
        "embed/vcrpy/saving.py",  # the exchanges of a finished cassette
        "evals/drafting/new_case.py",  # a finished cassette
        "evals/grading/stored.py",  # the frames of a bug
        "evals/results/store.py",  # an eval's files
        "project/new.py",  # a template, and tools from a spec or a cassette
        "project/schemas.py",
        "report/export.py",  # a finished cassette or trace
    }
