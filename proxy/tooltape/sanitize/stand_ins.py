"""One run's stand-ins: chooses them, and finds their originals again by hash alone."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import lru_cache, partial
from itertools import count
from operator import or_
from random import Random

from tooltape.sanitize.derived.digests import Renewal, trim
from tooltape.sanitize.derived.renewals import DERIVED, Renewals
from tooltape.sanitize.journal import Journal
from tooltape.sanitize.key import Key
from tooltape.sanitize.keyed import invents_with_key
from tooltape.sanitize.kinds import KINDS, PERSONAL, jwt
from tooltape.sanitize.kinds.kind import Kind, digits_of
from tooltape.sanitize.kinds.secret import CREDENTIAL, CURSOR, TOKEN, Credential
from tooltape.sanitize.pairs import WORD, Pair, Pairs, lead_of, spellings
from tooltape.sanitize.precedent import Precedent
from tooltape.sanitize.recall import Sieve, recall
from tooltape.wire.fields import PLACEHOLDER

_SHORTEST_BARE_NUMBER = 9
# Wherever a lead word stands, each of its windows is hashed. These keep that work linear.
_FEW_WINDOWS, _MOST_WINDOWS = 8, 64
_MOST_CHARACTERS_A_LEAD_LETTER = 1024
_DRAWS_BEFORE_PADDING = 5000  # for a value with no letter or digit to vary
_MASK = re.compile(r"[*•]|^[0-9Xx ()+.-]+$")
_MOST_REPEATED_CONTACTS = 1024
_SIGNER = "a signing key"


def _signer(key_id: object) -> str:
    return f"{_SIGNER} {key_id}".lower()


class Traffic(Enum):
    """Decides what it means when a value equals a stand-in."""

    PRODUCTION = auto()
    """It is real, and equal by coincidence."""
    REPLAY = auto()
    """It is the stand-in, unless it is an original too and the agent is sending originals."""
    SANITIZED = auto()
    """It is the stand-in."""


class StandIns:
    """The stand-ins of one run, and the originals that they are for."""

    def __init__(
        self,
        key: Key,
        traffic: Traffic,
        inherited: Pairs | None = None,
        holds: Callable[[str], bool] | None = None,
    ) -> None:
        """`inherited` is only read, so runs can share it. `holds` knows what is already in git."""
        self.key = key
        self.inherited = inherited or Pairs()
        self.learned = Pairs()
        self.originals: dict[str, str] = {}
        """The personal values that this run has shown, by stand-in. Never written anywhere."""
        self.held: set[tuple[str, str]] = set()
        """The kinds and values that stayed because `holds` knew them."""
        self.journal = Journal()
        """Hears of each question whose answer may change, and of each such change."""
        self._repeated_contacts = deque[tuple[str, str]](maxlen=_MOST_REPEATED_CONTACTS)
        self._has_seen_mask = False
        self.sightings: set[int] = set()
        """Python's own quick hash of each original that was learned, in lower case."""
        self.has_sighted_inherited = False
        """Whether those of the inherited ones are among them."""
        self._unsaved: dict[str, Pair] = {}
        self._respelled = Pairs()
        """Known numbers without their separators. Each is learned once it turns up."""
        self._traffic = traffic
        self.holds = lru_cache(maxsize=4096)(holds) if holds else None
        self.precedent = Precedent(self.holds)
        self._lead = lru_cache(maxsize=8192)(partial(lead_of, key))
        self.renewals = Renewals(self._stored_renewal, self._admit)
        self.renewals.notice = self._notice
        self.restorals = Renewals()
        """The digests and masks of what is restored."""
        if traffic is Traffic.REPLAY:
            self.renewals.opposite, self.restorals.opposite = self.restorals, self.renewals
        self.reading, self.in_request = 0, False
        """The number of the exchange or message at hand, and whose it is."""
        self._owners: dict[str, str] = {}
        self._first_seen: dict[str, int] = {}

    def take_unsaved(self) -> list[Pair]:
        """The pairs learned since the last call."""
        pairs, self._unsaved = self._unsaved, {}
        return list(pairs.values())

    def known(self, value: str) -> Pair | None:
        digest = self.key.hash("value", value.lower())
        self.journal.asked.append(digest)
        pair = self.inherited.by_hash.get(digest) or self.learned.by_hash.get(digest)
        return pair or self._respelled.by_hash.get(digest)

    def is_stand_in(self, value: str, kind: Kind | None = None) -> bool:
        spelled, sources = spellings(value, kind), (self.inherited, self.learned)
        if sources[0].stand_ins.isdisjoint(spelled) and sources[1].stand_ins.isdisjoint(spelled):
            self.journal.asked.extend(spelled)
            return False
        return True

    def replace(self, kind: Kind, value: str, prepared: str | None = None) -> str:
        """The stand-in of a value, or the value itself if it already is one."""
        if value in ("", PLACEHOLDER):
            return value
        if pair := self.known(value):
            return self.use(pair, value)
        is_coincidence = self._traffic is Traffic.PRODUCTION and (kind.collides or kind.is_number)
        if self.is_stand_in(value, kind) and not is_coincidence:
            return value
        if self.holds and not isinstance(kind, Credential) and self.holds(value):
            self.held.add((kind.name, value))
            return value
        if prepared and jwt.is_forged(prepared) and (signed := jwt.signed_like(value, prepared)):
            prepared, signer = signed, _signer(jwt.header_of(signed).get("kid"))
            if not self.known(signer):
                self._keep(Pair(self.key.hash("value", signer), _SIGNER, DERIVED))
        return self.use(self._learn(kind, value, prepared or self._invent(kind, value)), value)

    def use(self, pair: Pair, value: str) -> str:
        """What a known original becomes."""
        kind = KINDS.get(pair.kind, TOKEN)
        if (
            self._traffic is not Traffic.PRODUCTION
            and not self.originals
            and self.is_stand_in(value)
        ):
            return value
        if self._respelled.by_hash.get(pair.hash) is pair:
            del self._respelled.by_hash[pair.hash]
            self._keep(pair)
        stand_in = kind.respell(pair.stand_in, value)
        # A cassette's token is another matter: the agent gets its stand-in, and so does the check.
        is_new = pair.hash not in self.inherited.by_hash
        if isinstance(kind, Credential) and (is_new or stand_in == PLACEHOLDER):
            shown = self.precedent.forbidden.shown(value, stand_in)
            if shown != stand_in:
                return shown
        if self._traffic is Traffic.REPLAY and pair.kind in PERSONAL:
            if not self.originals:
                self.journal.change_all()
            self.originals.setdefault(stand_in, value)
            self.originals.setdefault(pair.stand_in, kind.respell(value, pair.stand_in))
        if pair.kind in ("email", "phone"):
            self.journal.effects.append(partial(self._repeat_contact, value, stand_in))
            self.renewals.contact_changed(value, stand_in)
            if not self._has_seen_mask:  # so that it keeps its place among those that wait
                self._repeated_contacts.append((value, stand_in))
        elif kind is TOKEN:
            self.renewals.changed(value, stand_in)
        return stand_in

    def _repeat_contact(self, value: str, stand_in: str) -> None:
        """A mask follows the latest contact that it fits. Until one turns up, these can wait."""
        if self._has_seen_mask:
            self.renewals.contact_changed(value, stand_in)
        else:
            self._repeated_contacts.append((value, stand_in))

    @property
    def has_seen_derived(self) -> bool:
        """Whether any word so far may have been a digest or a mask."""
        return bool(self._first_seen)

    def has_kind(self, name: str) -> bool:
        return name in self.learned.kinds or name in self.inherited.kinds

    def has_signed(self, key_id: object) -> bool:
        """Whether a token that this key may have signed has got a stand-in."""
        return bool(self.known(_signer(key_id)) or self.known(_signer(None)))

    def _stored_renewal(self, word: str) -> Renewal | None:
        pair = self.known(word) if self.has_kind(DERIVED) else None
        if not pair or pair.kind != DERIVED:
            return None
        self.journal.forbid_reuse()
        renewal = Renewal(pair.stand_in, pair.offset, pair.size)
        if self._traffic is Traffic.REPLAY and self.in_request:
            self.restorals.by_word.setdefault(renewal.text, Renewal(word, pair.size, pair.offset))
        return renewal

    def _notice(self, word: str) -> None:
        self.journal.asked.append(word)
        if (is_mask := _MASK.search(word)) or word in self.renewals.by_word:
            self.journal.forbid_reuse()
        self._has_seen_mask |= bool(is_mask)
        while is_mask and self._repeated_contacts:
            self.renewals.contact_changed(*self._repeated_contacts.popleft())
        if self.in_request:
            self._first_seen[word] = -1
            if renewal := self.renewals.by_word.get(word):
                self._store(word, renewal)
        else:
            self._first_seen.setdefault(word, self.reading)
        trim(self._first_seen)

    def _admit(self, word: str, renewal: Renewal) -> bool:
        if self.holds and self.holds(word):
            return False
        # A cassette needs the pair only to match a request, or to mend an earlier exchange.
        if self._first_seen.get(word, self.reading) != self.reading:
            self._store(word, renewal)
        self.journal.change(word)
        return True

    def _store(self, word: str, renewal: Renewal) -> None:
        pair = Pair(self.key.hash("value", word.lower()), renewal.text, DERIVED, "", *renewal[1:])
        if self.learned.by_hash.get(pair.hash) != pair:
            self.learned.by_hash.pop(pair.hash, None)  # a second reading may change more
            self._keep(pair)

    def _learn(self, kind: Kind, value: str, stand_in: str) -> Pair:
        self.sightings.add(hash(value.lower()))
        if kind.is_number and len(digits := digits_of(value)) >= _SHORTEST_BARE_NUMBER:
            # A phone number is also written without its country code.
            for size in {len(digits), 10 if value[0] == "+" else len(digits)}:
                if (bare := digits[-size:]) != value and not self.known(bare):
                    self.sightings.add(hash(bare.lower()))
                    self._add(
                        self._respelled, self.pair_of(kind, bare, digits_of(stand_in)[-size:])
                    )
        return self._keep(self.pair_of(kind, value, stand_in))

    def _keep(self, pair: Pair) -> Pair:
        self._add(self.learned, pair)
        self._unsaved[pair.hash] = pair
        return pair

    def _add(self, pairs: Pairs, pair: Pair) -> None:
        windows = pairs.windows.get(pair.lead, ())
        if pair.kind not in pairs.kinds or (pair.lead and not pairs.windows):
            self.journal.change_all()  # whole searches were left out until now
        elif pair.lead and (pair.offset, pair.size) not in windows:
            self.journal.change(pair.lead)
        for question in (pair.hash, f"any {pair.lead}", *pairs.add(pair)):
            self.journal.change(question)

    def pair_of(self, kind: Kind, value: str, stand_in: str) -> Pair:
        digest = self.key.hash("value", value.lower())
        word = self._lead_word(value) if kind.is_distinctive(value) else None
        if word:
            return Pair(digest, stand_in, kind.name, self._lead(word[0]), word.start(), len(value))
        return Pair(digest, stand_in, kind.name)

    def _lead_word(self, value: str) -> re.Match[str] | None:
        """The word to find a value by: its first, unless many others are found by that one."""
        best, fewest = None, _MOST_WINDOWS
        for word in WORD.finditer(value):
            if len(word[0]) * _MOST_CHARACTERS_A_LEAD_LETTER < len(value):
                continue
            lead = self._lead(word[0])
            tables = [pairs.windows.get(lead, ()) for pairs in (self.inherited, self.learned)]
            windows = sum(map(len, tables))
            if windows < _FEW_WINDOWS or any((word.start(), len(value)) in t for t in tables):
                return word
            if windows < fewest:
                best, fewest = word, windows
        return best

    def _invent(self, kind: Kind, value: str) -> str:
        if components := kind.components(value):
            return "".join(self.replace(kind, component) for component in components)
        seed = self.key.hash(kind.name, kind.identity(value))
        random = Random(seed)
        keyed = kind.invent_with_key(value, self.key) if invents_with_key(kind) else None
        for draw in count():
            stand_in = keyed if keyed and not draw else kind.invent(value, random)
            if kind in (CREDENTIAL, CURSOR):
                break
            if steps := draw // kind.patience:
                stand_in = kind.widen(stand_in, steps, random)
            stand_in += "0" * (draw // _DRAWS_BEFORE_PADDING)
            # In a large run most birth dates are somebody's, and giving way would break agreement.
            may_be_real = kind.collides and stand_in is keyed
            is_taken = self.is_stand_in(stand_in) or (not may_be_real and self.known(stand_in))
            if (
                stand_in.lower() != value.lower()
                and not is_taken
                and self._claim(kind, stand_in, seed)
            ):
                break
        return stand_in

    def _claim(self, kind: Kind, stand_in: str, owner: str) -> bool:
        """False if it is another value's stand-in, or the value itself, in another spelling."""
        spelled = self.key.hash(kind.name, kind.identity(stand_in))
        return spelled != owner and self._owners.setdefault(spelled, owner) == owner

    def sieve(self, lead: str) -> Sieve:
        """A quick test of texts that were cut out around a word with this lead."""
        self.journal.asked.append(f"any {lead}")

        def sighted(texts: list[str]) -> Iterator[bool]:
            return map(self.sightings.__contains__, map(hash, texts))

        def by_both(texts: list[str]) -> Iterator[bool]:
            stored = map(self.inherited.by_hash.__contains__, self.key.hashes("value", texts))
            return map(or_, stored, sighted(texts)) if self.sightings else stored

        is_stored = lead in self.inherited.windows and not self.has_sighted_inherited
        return by_both if is_stored else sighted

    def recall(self, text: str) -> Iterator[tuple[int, int, Pair]]:
        """Each place in a text where a known original stands as whole words."""
        sources = (self.inherited, self.learned, self._respelled)
        if tables := [pairs.windows for pairs in sources if pairs.windows]:
            words = [text] if text.isascii() and text.isalnum() else WORD.findall(text)
            leads = list(map(self._lead, words))
            self.journal.asked.extend(leads)
            for table in tables:
                if not table.keys().isdisjoint(leads):
                    return recall(text, dict(zip(words, leads, strict=True)), tables, self)
        return iter(())
