"""Each page's commands and Python run, in the page's order, and print what the page shows.

The tutorial and the guides need no checkout. They start from an empty folder, and show their files.
A guide borrows one of the tutorial's by linking its name, or all by linking "tutorial's folder".
Any other page runs in a copy of the examples.
"""

import json
import re
import shlex
import shutil

import pytest

from tests.docs.pages import (
    GUIDES,
    IDEAS,
    PAGES,
    TUTORIAL,
    blocks,
    blocks_of,
    first_unprinted,
    read,
)
from tests.docs.reader import Reader
from tests.support.cli import Tooltape

# What is only parsed, in test_blocks.py, and why.
NOT_RUN = {
    r"^pip install": "tests/test_packaging.py installs in each way",
    r"^make ": "these run the tests themselves",
    r"benchmarks[./]": "they take minutes, and some need a data set",
    r"^pytest tests/": "the slow tests include it",
    r"--endpoint http": "tests/trace/test_otlp.py brings a collector",
    r"--\w+-completion": "they need an interactive shell; see tests/cli/test_completion.py",
    r"--reverse https://api\.shop\.test": "no such API; see tests/server/test_reverse.py",
    r"case freeze": "it needs a model; see tests/evals/test_customer.py",
    r"proxy\.corp\.test": "no such proxy",
    r"--executor ray|langgraph_agent|inspect eval|from agentevals": "see tests/integration",
}
A_RECORDED_RUN = [
    "rm -r cassettes/* cases/*",  # the examples are under another key than the reader's
    "tooltape record recordings/ --sample 0 -- "
    "sh -c 'https_proxy=http://job-7:x@${TOOLTAPE_URL#http://} python agent.py'",
]
CHAT_LOG = next(b for b in blocks_of("docs/reference/importing.md") if b.language == "json")
# The files that a page expects its reader to have.
PREPARED = {
    "docs/reference/sanitizer.md": A_RECORDED_RUN,
    "docs/reference/handlers.md": [
        """sed -i.old 's|"POST /refunds"|&, handler: "handlers.py:refund"|' tooltape.yaml"""
    ],
    "docs/reference/importing.md": [
        "tooltape export cassettes/double-refund.jsonl --format har -o checkout.har",
        f"printf %s {shlex.quote(CHAT_LOG.text)} > incident.json",
    ],
    "docs/reference/openapi.md": [
        "python -c 'import json; from examples.shop import api, store; "
        'print(json.dumps(api.create_app(store.Store(), "t").openapi()))\' > shop.openapi.yaml'
    ],
    "docs/reference/evals.md": ["tooltape eval --trials 1 --out baseline"],
}
CHECKED_CASE = """\
instruction: Refund order 1042.
cassettes: [cassettes/double-refund.jsonl]
expect: {{python: "checks.py:{function}"}}
"""
SEQUELS = [page for page in GUIDES if "[tutorial's folder]" in read(page)]
NEEDS_LANGGRAPH = "docs/guides/langgraph.md"  # tests/integration/test_guides.py follows it
# These show a folder of a thousand runs.
INVENTED_OUTPUT = {"docs/reference/sanitizer.md"}


def steps(block):
    return [(block.text, [])] if block.language == "python" else block.session


def runs(step):
    return not any(re.search(pattern, step) for pattern in NOT_RUN)


def to_follow(page):
    return [(block, *step) for block in blocks_of(page) for step in steps(block) if runs(step[0])]


def test_every_excuse_is_still_needed():
    everything = [step for block in blocks("sh", "console", "python") for step, _ in steps(block)]
    assert [p for p in NOT_RUN if not any(re.search(p, step) for step in everything)] == []


def run_python(reader, block):
    name = block.file_name or "shown.py"
    reader.write(name, block.text)
    if name.startswith("test_"):
        assert "1 passed" in reader.run(f"python -m pytest {name}")
    elif name == "checks.py":
        function = re.search(r"def (\w+)", block.text)[1]
        reader.write("checked.yaml", CHECKED_CASE.format(function=function))
        reader.run("tooltape eval checked.yaml --trials 1")
        buggy = "tooltape eval checked.yaml --trials 1 -- python examples/agent.py buggy"
        assert "over the total" in reader.run(buggy, 1)
    else:
        reader.run(f"python {name}")


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        (["3 of 3 passed", "Gate passed"], None),
        (["3 of ... in 1 case", "", "..."], None),
        (["passed in", "1    case"], None),
        (["Gate passed", "3 of 3"], "3 of 3"),
        (["3 of 3 pass"], "3 of 3 pass"),
        (["3 of ... blocked"], "3 of ... blocked"),
        (["Gate passed", "Gate passed"], "Gate passed"),
    ],
)
def test_shown_lines_must_be_printed_whole_and_in_order(shown, missing):
    assert first_unprinted(shown, "3 of 3 passed in 1\n  case\nEffort\nGate passed\n") == missing


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    """The reader, who began with an empty folder, an empty home and no key."""
    newcomer = Tooltape(tmp_path_factory.mktemp("tutorial"), tmp_path_factory.mktemp("home"), None)
    del newcomer.env["TOOLTAPE_KEY"]
    with Reader(newcomer) as reader:
        reader.follow(TUTORIAL)
    return reader


@pytest.mark.slow
def test_the_tutorial_leaves_a_baseline_that_passed(after_the_tutorial):
    grade = after_the_tutorial.folder / "runs/main/incident/0/grade.json"
    assert json.loads(grade.read_bytes())["outcome"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("page", SEQUELS)
def test_a_guide_goes_on_from_the_tutorial(page, tooltape, after_the_tutorial):
    """Under another key, as a colleague or CI would be."""
    shutil.copytree(after_the_tutorial.folder, tooltape.folder, dirs_exist_ok=True)
    with Reader(tooltape, after_the_tutorial.ports) as reader:
        reader.follow(page)


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    "page",
    sorted(set(GUIDES) - {NEEDS_LANGGRAPH, *SEQUELS}),
)
def test_a_guide_starts_from_an_empty_folder(page, tooltape):
    if page.endswith("/node.md") and not shutil.which("node"):
        pytest.skip("node is not installed")
    with Reader(tooltape) as reader:
        reader.follow(page)


@pytest.mark.slow
@pytest.mark.parametrize("page", IDEAS)
def test_an_idea_is_shown_on_the_examples(page, tooltape):
    with Reader(tooltape) as reader:
        reader.copy_examples()
        reader.follow(page)


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in (TUTORIAL, *GUIDES, *IDEAS) and to_follow(page)]
)
def test_a_reader_with_a_checkout_can_follow(page, tooltape):
    with Reader(tooltape) as reader:
        reader.copy_examples()
        prepared, steps = PREPARED.get(page, []), [step for _, step, _ in to_follow(page)]
        if any("python agent.py" in step for step in prepared + steps):
            reader.bring_own_agent()
        for command in prepared:
            reader.run(command)
        for block, step, shown in to_follow(page):
            if block.language == "python":
                run_python(reader, block)
            elif "$TOOLTAPE_SPANS_URL" in step:
                assert '"source":"agent"' in reader.as_agent(step)
            else:
                output = reader.type(step, [] if page in INVENTED_OUTPUT else shown)
                assert page != "README.md" or "warning" not in output, output
