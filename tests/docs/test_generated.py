"""What the reference takes from the code is what the code says today."""

import re

import pytest

from docs.generate import PAGES, PARTS, refreshed
from tests.docs.pages import read
from tests.support.cli import REPOSITORY


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_not_stale(page):
    assert read(page) == refreshed(read(page)), "the code has changed; run `make docs`"


def test_every_part_stands_on_some_page():
    used = {name for page in PAGES for name in re.findall(r"<!-- generated: (\S+)", read(page))}
    assert used == set(PARTS)


def test_only_the_text_between_the_markers_is_replaced():
    page = "up to <!-- generated: limit MAX_HEADER_BYTES -->{}<!-- end --> each"
    assert refreshed(page.format("1 KiB")) == page.format("256 KiB")


def test_a_marker_without_its_end_swallows_no_written_text():
    with pytest.raises(ValueError, match="lacks its end"):
        refreshed("<!-- generated: kinds --> written <!-- generated: kinds --><!-- end -->")


def test_the_reference_names_each_of_tooltapes_own_variables():
    source = "".join(map(read, REPOSITORY.glob("proxy/tooltape/**/*.py")))
    reference = "".join(map(read, PAGES))
    assert {n for n in re.findall(r'"(TOOLTAPE_[A-Z_]+)"', source) if n not in reference} == set()
