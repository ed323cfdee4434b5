"""Makes the cassettes of a pool agree on what a personal value has become.

A request is sanitized once, by the pairs of the whole pool. But cassettes of different releases, or
of runs that knew more or less, may differ under one key:

    a.jsonl   +1 415 555 2671 became +1 415 555 0142      Ana Reyes became Mia Holt
    b.jsonl   +1 415 555 2671 became +1 415 555 0177      Ana Reyes stayed, in free text

So b is read as if it had known what a knows. Its 0177 is from then on an original of 0142, like
the real number: an agent or a case may use any of the three. The files do not change.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from urllib.parse import unquote, unquote_plus

from tooltape.cassette.format import encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.message import Exchange


class Pool:
    """Without the key that they were recorded under, cassettes are read as they are."""

    def __init__(
        self, cassettes: Sequence[Cassette], key: Key | None = None, rules: Rules | None = None
    ) -> None:
        self.pairs = Pairs()
        self._rules = rules or Rules()
        self._personal = Pairs()
        self._known: dict[Cassette, set[Pair]] = {}
        self._rivals: set[Cassette] = set()
        """Those with a stand-in that gave way to an earlier cassette's."""
        for cassette in cassettes:
            pairs = list(cassette.pairs())
            if key and cassette.header.key == key.fingerprint and len(cassettes) > 1:
                self._known[cassette] = {pair for pair in pairs if pair.kind in PERSONAL}
            for pair in pairs:
                if pair.hash not in self.pairs.by_hash or pair not in self._known.get(cassette, ()):
                    self.pairs.add(pair)
        if key and self._known:
            self._settle(key)

    def _settle(self, key: Key) -> None:
        self._stand_ins = StandIns(key, Traffic.SANITIZED, self._personal)
        self._scrubber = KnownValueReplacer(self._rules, self._stand_ins)
        owners: dict[str, set[str]] = {}
        for pair in chain.from_iterable(self._known.values()):
            owners.setdefault(pair.stand_in.lower(), set()).add(pair.hash)
        for cassette, pairs in self._known.items():
            for pair in pairs:
                self._personal.add(first := self.pairs.by_hash[pair.hash])
                word, kept = pair.stand_in.lower(), pair
                # One that also stands for someone else stays, as two people must not merge.
                if word != first.stand_in.lower() and len(owners[word]) == 1:
                    kind = PERSONAL[pair.kind]
                    rival = self._stand_ins.pair_of(kind, pair.stand_in, first.stand_in)
                    if self.pairs.by_hash.get(rival.hash, rival).stand_in == first.stand_in:
                        self._rivals.add(cassette)
                        kept = rival
                self._personal.add(kept)
                self.pairs.add(kept)

    def entries(self, cassette: Cassette) -> Iterator[tuple[bytes, Exchange]]:
        """Each exchange as the pool has it, with its line."""
        own = {pair.hash for pair in self._known.get(cassette, ())}
        lacks_some = cassette in self._known and len(own) < len(self._personal.by_hash)
        for line, exchange, _ in cassette.entries():
            if lacks_some and (cassette in self._rivals or self._asks_for_others(exchange, own)):
                scrubbed = self._scrubber.exchange(exchange)
                if scrubbed != exchange:
                    yield encode_exchange(scrubbed), scrubbed
                    continue
            yield line, exchange

    def _asks_for_others(self, exchange: Exchange, own: set[str]) -> bool:
        """A cheap look at the request alone, as answers are long and take no part in a match."""
        request = exchange.request
        body = (request.text("replace") or "").replace("\\n", " ")
        text = (
            f"{unquote_plus(request.target)} {unquote(request.target)} {body} {unquote_plus(body)}"
        )
        return any(pair.hash not in own for _, _, pair in self._stand_ins.recall(text))
