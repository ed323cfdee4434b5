import asyncio
import os
import resource
from contextlib import ExitStack

import pytest

from tooltape.launch.process import launched

SELECT_LIMIT = 1024


def test_an_agent_is_watched_when_tooltape_has_over_a_thousand_files_open():
    """As an eval has, from about 125 trials at once."""

    async def run():
        async with launched(["sh", "-c", "sleep 0.2; exit 7"], os.environ) as agent:
            return await agent.wait()

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= limits[1] < 2 * SELECT_LIMIT:
        pytest.skip("this system allows too few open files")
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2 * SELECT_LIMIT, limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(SELECT_LIMIT):
            stack.enter_context(open(os.devnull))
        assert asyncio.run(run()) == 7
