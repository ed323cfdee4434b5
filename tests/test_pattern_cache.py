import marshal
import os
import re
import sys

import pytest

import tooltape.sanitize.sanitizer  # noqa: F401
from tooltape import pattern_cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAPE_HOME", str(tmp_path))
    return tmp_path


def define(source, module="tooltape.sample", **names):

    with pattern_cache.cached_patterns():
        exec(source, scope := {"__name__": module, "re": re, **names})
    return scope["made"]


def test_every_pattern_of_the_sanitizer_comes_back_the_same_uncompiled(monkeypatch):

    modules = [module for name, module in sys.modules.items() if name.startswith("tooltape.")]
    usual = [v for module in modules for v in vars(module).values() if type(v) is re.Pattern]
    source = "made = [re.compile(each.pattern, each.flags) for each in usual]"
    assert len(usual) > 200
    assert define(source, usual=usual) == usual
    monkeypatch.setattr(pattern_cache, "_compiler_is_known", lambda: True)
    monkeypatch.setattr(pattern_cache, "_program", None)
    again = define(source, usual=usual)
    assert again == usual
    assert [(p.groups, p.groupindex) for p in again] == [(p.groups, p.groupindex) for p in usual]


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("made = (lambda: re.compile('hunter2'))()", "tooltape.sample"),
        ("made = (lambda: [re.compile(p) for p in ['hunter2']])()[0]", "tooltape.sample"),
        ("made = re.compile('hunter2')", "graders"),
        ("made = re.compile('hunter2')", "email.py"),
    ],
)
def test_only_constants_of_the_source_are_written_down(folder, source, module):
    assert define(source, module).match("hunter2")
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9], lambda b: b"", lambda b: b.replace(b"\x07\x26\0\0", b"\x08\x26\0\0")],
    ids=["cut", "empty", "altered"],
)
def test_a_damaged_file_is_made_anew(folder, damage):
    source = "made = re.compile('\u2607+')"
    define(source)
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    assert damage(whole) != whole
    path.write_bytes(damage(whole))
    assert define(source) == re.compile("\u2607+")
    assert path.read_bytes() != damage(whole)


def test_other_flags_and_another_python_get_their_own(folder, monkeypatch):
    assert not define("made = re.compile('a')").match("A")
    assert define("made = re.compile('a', re.I)").match("A")
    monkeypatch.setattr(sys, "version", "another")
    define("made = re.compile('b')")

    assert list(pattern_cache._read(next(folder.iterdir()))) == [("b", 0)]


def test_the_file_is_bounded(folder, monkeypatch):

    monkeypatch.setattr(pattern_cache, "_MOST_PATTERNS", 3)
    for number in range(10):
        define(f"made = re.compile('{number}')")
    assert 0 < len(pattern_cache._read(next(folder.iterdir()))) <= 3


def test_a_home_that_is_missing_is_not_made(folder, monkeypatch):
    monkeypatch.setenv("TOOLTAPE_HOME", str(folder / "missing"))
    assert define("made = re.compile('a')").match("a")
    assert not list(folder.iterdir())


@pytest.mark.parametrize("kind", ["link", "pipe", "another's"])
def test_in_a_shared_home_only_the_users_own_file_counts(folder, monkeypatch, kind):
    define("made = re.compile('a')")
    (path,) = folder.iterdir()
    content = marshal.dumps({("a", 0): pattern_cache._program("b", 0)})
    (other := folder / "other").write_bytes(stored := pattern_cache._seal(content) + content)
    path.unlink()
    if kind == "link":
        path.symlink_to(other)
    elif kind == "pipe":
        os.mkfifo(path)
    else:
        path.hardlink_to(other)
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert define("made = re.compile('a'); re.compile('c')").match("a")
    assert other.read_bytes() == stored
