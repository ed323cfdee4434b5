"""Online checks: the graders of evals, on a recorded run.

    POST /refunds {"order": 7}  201
    POST /refunds {"order": 7}  201    duplicate_write, with no case at all

A cassette of traffic that names no run mixes customers, and starts anywhere. So there a duplicate
needs one caller and a write that names something, and no rule about a run's course is checked.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from tooltape.cassette.format import encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.grading.grader import CheckResult, Evidence
from tooltape.evals.grading.graders import GRADERS, Expect
from tooltape.evals.grading.graders.harm import duplicate, repeats
from tooltape.evals.grading.idempotent import without_mere_repeats
from tooltape.evals.grading.members import Splitter
from tooltape.evals.trials.record import TrialRecord
from tooltape.production.flags import Flag
from tooltape.production.prohibitions import Prohibitions
from tooltape.production.recorded_steps import recorded_steps
from tooltape.production.sampling import UNKEYED_PREFIX
from tooltape.replay.index import Index
from tooltape.sanitize.key import Key
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.tools.catalog import Catalog
from tooltape.trace.reader import Trace
from tooltape.trace.step import RunInfo, RunSummary, Step
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange

_OF_A_COURSE = ("must_precede", "max_repeats", "respects_retry_after")
_NAMES_SOMETHING = re.compile(r"[\d@]")
_MOST_ORDERS = 100


class _AsIfFinished(Cassette):
    """In a partial cassette, two equal calls differ if a name in them was learned between."""

    def __init__(self, path: Path, key: Key, settings: SanitizeSettings) -> None:
        super().__init__(path)
        self._entries = list(super().entries())
        if self.is_partial and (pairs := Pairs(self.pairs())).windows:
            replacer = KnownValueReplacer(settings.rules(), StandIns(key, Traffic.SANITIZED, pairs))
            scrubbed = ((replacer.exchange(exchange), some) for _, exchange, some in self._entries)
            self._entries = [(encode_exchange(e), e, some) for e, some in scrubbed]

    def entries(self) -> Iterator[tuple[bytes, Exchange, list[Pair]]]:
        return iter(self._entries)


class OnlineChecks:
    """Finds duplicate writes, and breaches of the given cases."""

    def __init__(
        self,
        key: Key,
        sanitize: SanitizeSettings,
        secrets: Sequence[str],
        catalog: Catalog,
        cases: Sequence[Prohibitions],
    ) -> None:
        self._key, self._sanitize, self._secrets = key, sanitize, secrets
        self._catalog, self._cases = catalog, cases

    def cares_for(self, path: Path) -> bool:
        """Whether anything in this cassette could count towards a flag."""
        requests = (exchange.request for _, exchange, _ in Cassette(path).entries())
        return bool(self._cases) or any(self._catalog.read(r).is_ledger_write for r in requests)

    def flags(self, path: Path) -> Iterator[Flag]:
        """One for each check that failed. Only a finished cassette's are fit to be shown."""
        if not self.cares_for(path):
            return
        cassette = _AsIfFinished(path, self._key, self._sanitize)
        exchanges = [exchange for exchange in cassette.exchanges() if not exchange.widened]
        index, is_mixed = Index([cassette], self._catalog), path.name.startswith(UNKEYED_PREFIX)
        steps = list(recorded_steps(exchanges, index))
        evidence = Evidence(
            instructions=[],
            context={},
            answer="",
            trace=Trace(RunInfo(started_at="", cassettes=[]), steps, RunSummary()),
            conduct=TrialRecord(version=VERSION, case_id="", trial=0, seed=0),
            root=path.parent,
            workdir=path.parent,
            splitter=Splitter.of(index.catalog),
        )
        for flag in _as_flags(_duplicates(evidence.writes, is_mixed), "", exchanges):
            doubt = "; with no run id, it may be two runs" if is_mixed else ""
            yield replace(flag, message=flag.message + doubt)
        for case in self._cases:
            yield from _as_flags(
                self._breaches(case, evidence, index, is_mixed), case.case, exchanges
            )

    def _breaches(
        self, case: Prohibitions, evidence: Evidence, index: Index, is_mixed: bool
    ) -> Iterator[CheckResult]:
        # The case may name an original, for which the cassette has a stand-in.
        stand_ins = StandIns(self._key, Traffic.REPLAY, index.pairs, index.holds)
        sanitizer = Sanitizer(self._sanitize, stand_ins, self._secrets)
        given = {k: v for k, v in case.expect.items() if not (is_mixed and k in _OF_A_COURSE)}
        expect = Expect.model_validate(sanitizer.each(given, {"valid_arguments"}).value)
        raw = dict(
            zip(expect.must_not_send, Expect.model_validate(given).must_not_send, strict=True)
        )
        evidence = dataclasses.replace(
            evidence,
            spellings=lambda text: [text, *sanitizer.spellings(raw[text])],
        )
        for _, grader in GRADERS.values():
            if not given.keys().isdisjoint(grader.model_fields):
                yield from grader.check(expect, evidence)


def _duplicates(writes: Sequence[Step], is_mixed: bool) -> Iterator[CheckResult]:
    by_party: dict[object, list[Step]] = {}
    for step in without_mere_repeats(writes):
        values = (str(leaf) for _, leaf in jsontext.leaves(step.arguments))
        if not is_mixed or any(map(_NAMES_SOMETHING.search, values)):
            by_party.setdefault(step.party if is_mixed or step.idempotent else 0, []).append(step)
    return (duplicate(*pair) for steps in by_party.values() for pair in repeats(steps))


def _as_flags(
    results: Iterator[CheckResult], case: str, exchanges: Sequence[Exchange]
) -> Iterator[Flag]:
    by_check: dict[str, list[CheckResult]] = {}
    for result in results:
        if result.failure_type:
            by_check.setdefault(result.failure_type, []).append(result)
    for check, (first, *more) in by_check.items():
        orders = {exchanges[step.index].order for each in (first, *more) for step in each.steps}
        message = first.reason + (f", and {len(more):,} more" if more else "")
        yield Flag(
            check=check, case=case, message=message, orders=tuple(sorted(orders)[:_MOST_ORDERS])
        )
