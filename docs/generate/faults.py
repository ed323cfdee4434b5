"""The kinds of fault, the keys that all rules share, and the built-in profiles."""

from importlib.resources import files
from pathlib import Path
from typing import get_args

from docs.generate.keys import HEADS, rows
from docs.generate.markdown import blocks, code, table
from tooltape.faults.profile import KIND_NAMES, Kinds, load_profile
from tooltape.faults.rule import Rule


def selectors() -> str:
    return table(HEADS, rows(Rule))


def kinds() -> str:
    named = list(zip(KIND_NAMES, get_args(Kinds), strict=True))
    effects = [
        (
            code(name),
            "replaced" if kind.replaces_answer else "altered",
            kind.__doc__.split("\n\n")[0],
        )
        for name, kind in named
    ]
    keys = [(code(name), *row) for name, kind in named for row in rows(kind, Rule.model_fields)]
    return blocks(
        table(("fault", "the answer is", "what happens"), effects), table(("fault", *HEADS), keys)
    )


def profiles() -> str:
    paths = sorted(Path(str(files("tooltape.faults") / "ready")).glob("*.yaml"))
    ready = {path.stem: load_profile(str(path), path.parent) for path in paths}
    return table(
        ("profile", "faults", "what happens"),
        (
            (code(name), code(*dict.fromkeys(r.fault for r in profile.rules)), profile.description)
            for name, profile in ready.items()
        ),
    )
