"""Record one sequence of calls, replay another, and send that one to the API too."""

from collections import Counter

from hypothesis import strategies as st

from tests.support.offline import Offline, exchange
from tooltape.widen.runner import widen


@st.composite
def sequences(draw, api):
    """The second repeats, drops, reorders and adds to the calls of the first."""
    pool = draw(st.lists(api.calls, min_size=2, max_size=5))
    recorded = [*api.opening, *draw(st.lists(st.sampled_from(pool), min_size=2, max_size=9))]
    replayed = []
    for sent in recorded:
        strangers = st.sampled_from(pool) | api.calls
        replayed += draw(st.lists(strangers, max_size=1)) if draw(st.integers(0, 3)) == 3 else []
        replayed += [sent] * draw(st.sampled_from([1, 1, 1, 0, 0, 2]))
    return recorded, draw(st.just(replayed) | st.permutations(replayed))


def compare(api_class, recorded, replayed, folder, reads=None):
    """Asserts that tooltape claims nothing false, and counts what it did claim.

    With `reads`, which are settings of tools, the cassette is widened.
    """
    offline, api = Offline(folder), api_class()
    offline.settings = {"tools": reads or {}}
    path = offline.record(*(exchange(sent, api(sent)) for sent in recorded))
    if reads:
        widen(folder, offline.project.settings, path, lambda permit: api(permit.request))
    run, api, counts = offline.replay(), api_class(), Counter()
    for number, sent in enumerate(replayed):
        before, real, step = api.commits, api(sent), run.call(sent)
        counts[step.source] += 1
        if step.source != "recorded":
            continue
        where = f"call {number}, {sent.method} {sent.target}"
        assert (run.answer.status, run.answer.json()) == (real.status, real.json()), where
        if step.is_ledger_write and step.committed is not None and not step.assumed:
            assert step.committed == api.commits - before, where
            counts["writes judged"] += 1
    return counts
