"""Each page's commands and Python run, in the page's order."""

import re
import shlex

import pytest

from tests.docs.pages import PAGES, blocks, blocks_of
from tests.docs.reader import Reader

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
SERVERS = re.compile(r"--port \d+|-m examples\.(shop|scripted_model)")
A_RECORDED_RUN = [
    "rm -r cassettes/* cases/*",  # the examples are under another key than the reader's
    "tooltape record recordings/ --sample 0 -- "
    "sh -c 'https_proxy=http://job-7:x@${TOOLTAPE_URL#http://} python agent.py'",
]
CHAT_LOG = next(b for b in blocks_of("docs/reference/importing.md") if b.language == "json")
# The files that a page expects its reader to have.
PREPARED = {
    "docs/guides/production.md": A_RECORDED_RUN,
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


# Where an exit code alone could have another cause.
PRINTS = {
    "--whole-total": "unexpected_write: refund order_id=1042 amount=4200",
    "recordings/ --flagged": "case new --from recordings/job-7.jsonl",
    "eval twice": "duplicate_write",
    "--find nora": "1 of 1 run",
    "runs --yes": "erased from",
}
# The pages whose later commands need the `tools` that their YAML shows.
EDITS_TOOLS = {"docs/guides/misses.md"}


def steps(block):
    is_file = block.language == "python" or (block.language == "yaml" and block.page in EDITS_TOOLS)
    return [block.text] if is_file else block.commands


def runs(step):
    return not any(re.search(pattern, step) for pattern in NOT_RUN)


def to_follow(page):
    return [(block, step) for block in blocks_of(page) for step in steps(block) if runs(step)]


def test_every_excuse_is_still_needed():
    everything = [step for block in blocks("sh", "console", "python") for step in steps(block)]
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


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("page", [page for page in PAGES if to_follow(page)])
def test_a_reader_can_follow(page, tooltape):
    with Reader(tooltape) as reader:
        prepared, shown = PREPARED.get(page, []), [step for _, step in to_follow(page)]
        if any("python agent.py" in step for step in prepared + shown):
            reader.bring_own_agent()
        for command in prepared:
            reader.run(command)
        for block, step in to_follow(page):
            if block.language == "python":
                run_python(reader, block)
            elif block.language == "yaml":
                reader.add_tools(step)
            elif "$TOOLTAPE_SPANS_URL" in step:
                assert '"source":"agent"' in reader.as_agent(step)
            elif SERVERS.search(step):
                reader.serve(step)
            else:
                output = reader.run(step, 1 if "# exits 1" in step else 0)
                assert all(text in output for part, text in PRINTS.items() if part in step), output
                assert page != "README.md" or "warning" not in output, output
