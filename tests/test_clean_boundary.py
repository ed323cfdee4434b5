"""The writers accept only `Clean` values, which is worth nothing if anyone may make one."""

import ast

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
