"""Links lead somewhere, and each page can be found."""

import re
import tomllib
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, prose, read
from tests.support.cli import REPOSITORY


def links(page):
    return re.findall(r"\[([^\]]*)\]\(([^)\s]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    for label, target in links(page):
        url = urlsplit(target)
        if url.scheme:
            continue
        path = (REPOSITORY / page).parent / url.path if url.path else REPOSITORY / page
        assert path.exists(), target
        if url.fragment:
            assert url.fragment in anchors(path), target
        if path.suffix == ".py" and label.isidentifier():
            assert re.search(rf"\b{label}\b", read(path)), f"{target} has no {label}"


def test_every_page_is_listed_in_the_readme_or_the_references_index():
    listed = {
        (REPOSITORY / index).parent.joinpath(urlsplit(target).path).resolve()
        for index in ("README.md", "docs/reference/README.md")
        for _, target in links(index)
    }
    assert [page for page in PAGES[1:] if (REPOSITORY / page).resolve() not in listed] == []


def test_the_pages_outside_the_reference_stay_short():
    pages = [page for page in PAGES if not page.startswith("docs/reference/")]
    assert sum(len(read(page).split()) for page in pages) < 24_000


def test_packages_are_listed_in_the_order_that_the_linter_enforces():
    layers = tomllib.loads(read("pyproject.toml"))["tool"]["importlinter"]["contracts"][0]["layers"]
    section = prose("docs/architecture.md").partition("## Packages")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`[^|]+`) \|", section, re.M)
    assert [" | ".join(re.findall(r"\w+", row)) for row in rows] == layers[::-1]
