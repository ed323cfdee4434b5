"""Where a project keeps its files. Shell completion reads this too, so it imports nothing heavy."""

from pathlib import Path

CONFIG = "tooltape.yaml"
CONFIGS = (CONFIG, "tooltape.yml")
CASES = "cases"
RUNS = "runs"
PARTIAL_SUFFIX = ".partial"
SUFFIXES = (".yaml", ".yml", ".json")


def nearest_config(folder: Path) -> Path | None:
    """From this folder upward."""
    start = folder.resolve()
    candidates = (place / name for place in (start, *start.parents) for name in CONFIGS)
    return next((path for path in candidates if path.is_file()), None)


def case_files(folder: Path) -> list[Path]:
    """At any depth. Names that start with `.` or `_` are left out."""
    found = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in SUFFIXES)
    return [p for p in found if not any(part[0] in "._" for part in p.relative_to(folder).parts)]


def shown(path: Path, start: Path | None = None) -> Path:
    """For people: from `start`, or else from here, if it lies below."""
    return path.relative_to(start) if path.is_relative_to(start := start or Path.cwd()) else path
