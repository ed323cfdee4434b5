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
TUTORIAL = "docs/tutorial.md"
IDEAS = [page for page in PAGES if page.startswith("docs/ideas/")]
GUIDES = [page for page in PAGES if page.startswith("docs/guides/")]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    before: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def file_name(self):
        """The file that a comment on its first line names; for JSON, the line before it."""
        if self.language == "json":
            named = re.search(r"`(\S+\.json)`", self.before)
            return named and named[1]
        named = re.match(r"(?:#|//) (\S+\.(?:ya?ml|py|mjs))\b", self.text)
        return named and named[1]

    @property
    def commands(self):
        """One a line, unless the line ends in a pipe or a backslash."""
        return [command for command, _ in self.session]

    @property
    def session(self):
        """Each command, with the lines that the block shows it to print."""
        if self.language == "sh":
            return [(command, []) for command in split_commands(self.text)]
        if self.language != "console":
            return []
        parts = re.split(r"^\$ ", _joined(self.text), flags=re.M)[1:]
        return [(command, shown) for command, *shown in map(str.splitlines, parts)]


def _joined(script):
    return script.replace("\\\n", " ").replace("|\n", "| ")


def split_commands(script):
    return [line for line in _joined(script).splitlines() if shlex.split(line, comments=True)]


def first_unprinted(shown, output):
    """The first shown line that the output lacks, or has only before an earlier one.

    A page may leave lines out, and `...` stands for any text. Line breaks and the widths of
    columns do not count, since they follow the terminal and the values.
    """
    rest = f" {' '.join(output.split())} "
    for line in filter(str.strip, shown):
        for piece in f" {' '.join(line.split())} ".split("..."):
            _, found, after = rest.partition(piece)
            if not found:
                return line
            rest = piece[-1] + after
    return None


def read(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def prose(page):
    return _FENCE.sub("", read(page))


def blocks_of(page):
    text = read(page)
    return [
        Block(page, above.count("\n") + 1, fence[1], fence[2], above.rstrip().rpartition("\n")[2])
        for fence in _FENCE.finditer(text)
        for above in [text[: fence.start()]]
    ]


def blocks(*languages):
    return [block for page in PAGES for block in blocks_of(page) if block.language in languages]


def programs(command):
    """The words of each program in a command, without the variables set for it."""
    found = [[]]
    for word in shlex.split(command, comments=True):
        if word in ("|", "||", "&&", "&"):
            found.append([])
        elif found[-1] or not re.match(r"\w+=", word):
            found[-1].append(word)
    return [words for words in found if words]
