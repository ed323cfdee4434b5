"""Whether `tooltape view` opens a large input about as fast as a small one.

Each input gets a viewer of its own, so that its first open finds nothing cached. Exits 1 if a
large input's first open takes over three times as long as the small one's.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from benchmarks.viewer_inputs import write_eval, write_runs, write_trace

if TYPE_CHECKING:
    from playwright.sync_api import Browser

SMALL, MOST_RATIO, REPEATS = 10, 3.0, 3
INPUTS: dict[str, tuple[Callable[[Path, int], Path], int]] = {
    "trials": (write_eval, 5_000),
    "runs": (write_runs, 10_000),
    "steps": (write_trace, 10_000),
}
_SERVER_MS = """() => { const [page] = performance.getEntriesByType("navigation");
    return page.responseStart - page.requestStart; }"""
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


class Open(NamedTuple):
    ms: float
    server_ms: float


@contextmanager
def viewing(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "tooltape", "view", str(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=path.parent) as process:
        try:
            said = process.stderr.readline() if process.stderr else ""
            if not (url := re.search(r"listening on (\S+);", said)):
                sys.exit(f"the viewer did not start: {said}")
            yield url[1]
        finally:
            process.terminate()


def opens(browser: "Browser", path: Path, repeats: int = REPEATS) -> list[Open]:
    """Each lasts until the page is painted."""
    found = []
    with viewing(path) as url, browser.new_page() as page:
        # The port listens before the server runs. This is refused, so it warms no page.
        page.request.post(url)
        for _ in range(1 + repeats):
            start = time.perf_counter()
            response = page.goto(url)
            page.evaluate(_PAINTED)
            took_ms = (time.perf_counter() - start) * 1000
            if not (response and response.ok):
                sys.exit(f"{path.name} did not open: {page.inner_text('body')[:300]}")
            found.append(Open(took_ms, page.evaluate(_SERVER_MS)))
    return found


def row(label: str, small: list[Open], large: list[Open]) -> float:
    """Prints it, and gives the ratio."""
    few, many = (Open(*map(median, zip(*some, strict=True))) for some in (small, large))
    times = "".join(f"{f'{each.ms:,.0f} ({each.server_ms:,.0f})':>18}" for each in (few, many))
    print(f"{label:<24}{times}{many.ms / few.ms:>8.1f}x", flush=True)
    return many.ms / few.ms


def main() -> int:
    from playwright.sync_api import sync_playwright

    parser = argparse.ArgumentParser(prog="python -m benchmarks.viewer", description=__doc__)
    parser.add_argument("--only", choices=INPUTS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the inputs here")
    options, ratios = parser.parse_args(), []
    print(f"{'ms (of which the server)':<24}{f'with {SMALL}':>18}{'large':>18}{'ratio':>9}")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(options.keep or scratch).resolve()
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        flags = ["--disable-gpu", "--no-proxy-server"]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        for name in [options.only] if options.only else INPUTS:
            write, size = INPUTS[name]
            paths = [write(folder / f"{name}-{count}", count) for count in (SMALL, size)]
            opens(browser, paths[0], 0)  # or a cold browser and bytecode would flatter the ratio
            small, large = (opens(browser, each) for each in paths)
            ratios.append(row(f"{size:,} {name}, first", small[:1], large[:1]))
            row(f"{size:,} {name}, again", small[1:], large[1:])
    return int(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
