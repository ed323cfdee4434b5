"""The import linter bars `time` from the core. It needs `datetime` to spell moments, though."""

import re
from pathlib import Path

import pytest

import tooltape


@pytest.mark.parametrize("package", ["wire", "tools", "faults", "replay"])
def test_no_module_asks_datetime_for_the_present(package):
    files = list(Path(tooltape.__file__).with_name(package).rglob("*.py"))
    assert files
    assert [f.name for f in files if re.search(r"\.(utcnow|now|today)\(", f.read_text())] == []
