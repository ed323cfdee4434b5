"""The manual's pages, and the code blocks and commands in them."""

import re
import shlex
from dataclasses import dataclass

from tests.support.cli import REPOSITORY

PAGES = [
    "README.md",
    "examples/README.md",
    *sorted(str(path.relative_to(REPOSITORY)) for path in REPOSITORY.glob("docs/**/*.md")),
]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def file_name(self):
        """The file that a comment on its first line names."""
        named = re.match(r"# (\S+\.(?:ya?ml|py))\b", self.text)
        return named and named[1]

    @property
    def commands(self):
        """One a line, unless the line ends in a pipe or a backslash."""
        if self.language == "console":
            return re.findall(r"^\$ (.*)", self.text, re.M)
        return split_commands(self.text) if self.language == "sh" else []


def split_commands(script):
    lines = script.replace("\\\n", " ").replace("|\n", "| ").splitlines()
    return [line for line in lines if shlex.split(line, comments=True)]


def read(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def prose(page):
    return _FENCE.sub("", read(page))


def blocks_of(page):
    text = read(page)
    return [
        Block(page, text.count("\n", 0, fence.start()) + 1, fence[1], fence[2])
        for fence in _FENCE.finditer(text)
    ]


def blocks(*languages):
    return [block for page in PAGES for block in blocks_of(page) if block.language in languages]


def programs(command):
    """The words of each program in a command, without the variables set for it."""
    found = [[]]
    for word in shlex.split(command, comments=True):
        if word in ("|", "||", "&&"):
            found.append([])
        elif found[-1] or not re.match(r"\w+=", word):
            found[-1].append(word)
    return [words for words in found if words]
