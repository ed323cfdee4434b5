"""Small parts: the sanitizer's kinds, the agent's variables, metrics and limits."""

import pkgutil
from collections import defaultdict
from pathlib import Path
from unittest.mock import MagicMock

from docs.generate.markdown import code, table
from tooltape.launch import environment
from tooltape.production.metrics import _RecorderCollector
from tooltape.sanitize.kinds import PERSONAL


def personal_kinds() -> str:
    return code(*sorted(PERSONAL))


def proxy_variables() -> str:
    names = defaultdict(list)
    for name, value in environment.proxy_variables("URL", Path("FILE"), "MODE").items():
        names[value].append(name)
    words = {
        "URL": "the proxy's address",
        "FILE": "a file with tooltape's authority; in `record`, the usual roots too",
        "MODE": "`record` or `replay`",
    }
    return table(
        ("variable", "value"), ((code(*n), words.get(v, code(v))) for v, n in names.items())
    )


def metrics() -> str:
    """The collector is asked for its families only, so it needs no running recorder."""
    return table(
        ("metric", "label", "meaning"),
        (
            (code(m.name + "_total" * (m.type == "counter")), code(*m._labelnames), m.documentation)
            for m in _RecorderCollector(MagicMock()).collect()
        ),
    )


def limit(name: str) -> str:
    value = pkgutil.resolve_name(f"tooltape.wire.limits:{name}")
    if not name.endswith("_BYTES"):
        return f"{value:,}"
    return f"{value / 2**20:g} MiB" if value >= 2**20 else f"{value / 2**10:g} KiB"
