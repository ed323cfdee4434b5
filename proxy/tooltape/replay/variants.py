"""Which recordings of one call fit a request's caller and headers.

    recorded   GET /me  token A  -> ana        asked with token B   ben, exact
               GET /me  token B  -> ben        asked with a dummy   either, not exact

A trait is a credential or a header. The recordings are narrowed by one trait after another, the
surest first, so a header counts only for a difference that the caller does not explain. Where a
trait counts and no recording has its value, they all stay, and the fit is not exact.
"""

import copy
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from tooltape.replay.callers import NOBODY, Callers
from tooltape.replay.history import Recorded
from tooltape.replay.traits import ABSENT, Traits, Weight, traits_of, weight_of
from tooltape.sanitize.callers import is_issued
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import PRECONDITIONS, TENANT_HEADERS
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Request

_PRECONDITION_STATUSES = (304, 412)
_NO_TRAITS = frozenset[str]()
_FRESH_VALUE = re.compile(r"[0-9a-f-]{16,}|\d{10}|\d\d:\d\d:\d\d", re.IGNORECASE)


class _Sample(Struct, frozen=True):
    """What is compared of one recording."""

    recorded: Recorded
    traits: Traits
    status: int
    media_type: str
    answer: int
    vary: tuple[str, ...]
    has_marks: bool
    """False if it had credentials, and was recorded before they were marked."""


class Variant:
    """Some recordings of one call that agree in the traits that count."""

    def __init__(self, samples: list[_Sample]) -> None:
        self.samples = samples
        self.recordings = [sample.recorded for sample in samples]

    @cached_property
    def _parts(self) -> dict[str, dict[str, "Variant"]]:
        return {}  # most are never narrowed

    @cached_property
    def _unions(self) -> dict[tuple[str, str], "Variant | None"]:
        return {}

    @cached_property
    def answers(self) -> int:
        """How many different ones there are."""
        return len({sample.answer for sample in self.samples})

    @cached_property
    def vary(self) -> frozenset[str]:
        return frozenset(name for sample in self.samples for name in sample.vary)

    @cached_property
    def media_types(self) -> frozenset[str]:
        return frozenset(s.media_type for s in self.samples if s.media_type and s.status < 300)

    @cached_property
    def histories(self) -> frozenset[object]:
        return frozenset(recorded.history for recorded in self.recordings)

    def parts(self, name: str, read: Callable[[str], str] = str) -> dict[str, "Variant"]:
        """By their value of one trait."""
        if name not in self._parts:
            groups: dict[str, list[_Sample]] = {}
            for sample in self.samples:
                groups.setdefault(read(sample.traits.get(name, ABSENT)), []).append(sample)
            self._parts[name] = {value: self._of(some) for value, some in groups.items()}
        return self._parts[name]

    def those(self, name: str, label: str, fits: Callable[[_Sample], bool]) -> "Variant | None":
        """Those that pass a test, which `name` and `label` identify."""
        if (name, label) not in self._unions:
            some = list(filter(fits, self.samples))
            self._unions[name, label] = self._of(some) if some else None
        return self._unions[name, label]

    def _of(self, some: list[_Sample]) -> "Variant":
        return self if len(some) == len(self.samples) else Variant(some)


class Fit(NamedTuple):
    """The recordings to choose an answer among."""

    variant: Variant
    doubt: str = ""
    """The trait in which they differ from the request, if they do."""


class _Call(Struct, frozen=True):
    """What is kept of a call's recordings."""

    whole: Variant
    common: Traits
    """The traits that all of them share."""
    differing: frozenset[str]
    sure: tuple[str, ...]
    """Those of the differing traits that say who asks, or for which form of the answer."""
    has_marks: bool
    unnarrowed: tuple[Fit]


class Variants:
    """Narrows the recordings of each call. Runs share it; it keeps only what follows from them."""

    def __init__(
        self, by_key: Mapping[bytes, Sequence[Recorded]], read: Callable[[Request], ToolCall]
    ) -> None:
        self._by_key, self._read = by_key, read
        self.callers = Callers(by_key.values(), read)
        self._calls: dict[bytes, _Call] = {}

    def fitting(self, like: ToolCall, call: ToolCall) -> Sequence[Fit]:
        """The best fit for `call` among the recordings of `like`, then wider ones, to all."""
        known = self._known(like)
        if call.type == "model_call":  # its headers follow the SDK's version
            return known.unnarrowed
        traits = traits_of(call.request, call if call.type == "auth" else None)
        if not known.differing and traits == known.common:
            return known.unnarrowed
        changed = {name for name, _ in traits.items() ^ known.common.items()}
        names = sorted(changed | known.differing, key=lambda name: (weight_of(name), name))
        fits = [self._narrow(known, names, traits, is_lenient=False)]
        if fits[0].variant is not known.whole:
            if not PRECONDITIONS.isdisjoint(known.differing):
                fits.append(self._narrow(known, names, traits, is_lenient=True))
            fits.append(Fit(known.whole, "caller or headers"))
        return fits

    def comparable(self, call: ToolCall) -> list[list[Recorded]]:
        """Its recordings, in groups within which no sure trait explains a different answer."""
        known, groups = self._known(call), dict[tuple[str, ...], list[Recorded]]()
        for sample in known.whole.samples:
            groups.setdefault(self._sure_values(known, sample.traits), []).append(sample.recorded)
        return list(groups.values())

    def as_made(self, write: ToolCall, recorded: Request) -> ToolCall:
        """The write as it enters the state, where Ana's payout must not pass for Ben's."""
        if len(self._by_key.get(write.key, ())) < 2 or not (known := self._known(write)).sure:
            return write
        made, values = copy.copy(write), self._sure_values(known, traits_of(recorded, None))
        made.key = hashlib.blake2b(write.key + ascii(values).encode(), digest_size=16).digest()
        return made

    def party(self, request: Request) -> frozenset[str]:
        """For whom it is made: its callers, and the tenants that its headers name."""
        owners = filter(None, (self.callers.owner(mark) for _, mark in request.caller))
        tenants = (f"{snake(n)}: {v}" for n, v in request.headers if _names_tenant(n))
        return frozenset([*owners, *tenants])

    def _sure_values(self, known: _Call, traits: Traits) -> tuple[str, ...]:
        return tuple(self.callers.owner(traits.get(name, ABSENT)) for name in known.sure)

    def _known(self, call: ToolCall) -> _Call:
        return self._calls.get(call.key) or self._calls.setdefault(call.key, self._study(call))

    def _narrow(self, known: _Call, names: list[str], traits: Traits, *, is_lenient: bool) -> Fit:
        variant, doubt = known.whole, ""
        for name in names:
            value, weight = traits.get(name, ABSENT), weight_of(name)
            if weight is Weight.CREDENTIAL:
                is_exact = True
                if known.has_marks:
                    variant, is_exact = self._by_caller(variant, name, value)
            elif weight is Weight.PRECONDITION and not value:
                variant, is_exact = _unconditional(variant, name, is_lenient=is_lenient)
            else:
                variant, is_exact = _by_header(variant, name, value)
            if not is_exact:
                doubt = doubt or ("caller" if " " in name else name)
        return Fit(variant, doubt)

    def _by_caller(self, variant: Variant, name: str, mark: str) -> tuple[Variant, bool]:
        callers = self.callers
        owner, parts = callers.owner(mark), variant.parts(name, callers.owner)
        if owner in parts:
            return parts[owner], True
        if len(parts) == 1:
            return variant, owner == NOBODY or not callers.is_known(owner, variant.histories)

        def has_any(sample: _Sample) -> bool:
            return callers.owner(sample.traits.get(name, ABSENT)) != NOBODY

        def has_own(sample: _Sample) -> bool:
            return name in sample.traits and not is_issued(sample.traits[name])

        # A dummy stands for a credential that the agent brought, before one that it was given.
        own = variant.those(name, "own", has_own) if mark and not is_issued(mark) else None
        variant = own or variant.those(name, "any", has_any) or variant
        if owner != NOBODY and callers.is_known(owner, variant.histories):
            return variant, False
        return variant, len(variant.parts(name, callers.owner)) == 1 or variant.answers == 1

    def _study(self, call: ToolCall) -> _Call:
        recordings = self._by_key[call.key]
        if len(recordings) == 1:
            only = self._sample(call, recordings[0], has_rivals=False)
            whole = Variant([only])
            return _Call(whole, only.traits, _NO_TRAITS, (), only.has_marks, (Fit(whole),))
        samples = [self._sample(call, each, has_rivals=True) for each in recordings]
        common = dict(samples[0].traits)
        for sample in samples[1:]:
            common = dict(common.items() & sample.traits.items())
        differing = frozenset(n for sample in samples for n in sample.traits if n not in common)
        whole, has_marks = Variant(samples), all(sample.has_marks for sample in samples)
        sure = (
            name
            for name in differing
            if _always_counts(name, whole) or (has_marks and weight_of(name) is Weight.CREDENTIAL)
        )
        return _Call(whole, common, differing, tuple(sorted(sure)), has_marks, (Fit(whole),))

    def _sample(self, call: ToolCall, recorded: Recorded, *, has_rivals: bool) -> _Sample:
        exchange = recorded.exchange
        request, response = exchange.request, exchange.response
        traits = traits_of(request, self._read(request) if call.type == "auth" else None)
        has_marks = bool(request.caller) or not _has_credentials(request)
        if response is None:
            return _Sample(recorded, traits, 0, "", 0, (), has_marks)
        answer = hash((response.status, repr(call.result(response)))) if has_rivals else 0
        named = ",".join([value for name, value in response.headers if name.lower() == "vary"])
        vary = tuple(map(str.strip, named.lower().split(","))) if named else ()
        media_type = response.media_type
        return _Sample(recorded, traits, response.status, media_type, answer, vary, has_marks)


def _names_tenant(header: str) -> bool:
    return weight_of(header.lower()) is Weight.ALWAYS and bool(TENANT_HEADERS.search(snake(header)))


def _has_credentials(request: Request) -> bool:
    return PLACEHOLDER in request.target or PLACEHOLDER in str(request.headers)


def _always_counts(name: str, variant: Variant) -> bool:
    weight = weight_of(name)
    return weight is Weight.ALWAYS or (weight is Weight.LEARNED and name in variant.vary)


def _unconditional(variant: Variant, name: str, *, is_lenient: bool) -> tuple[Variant, bool]:
    def is_undecided(sample: _Sample) -> bool:
        return name not in sample.traits or sample.status not in _PRECONDITION_STATUSES

    found = None if is_lenient else variant.parts(name).get(ABSENT)
    found = found or variant.those(name, "undecided", is_undecided)
    return found or variant, found is not None


def _by_header(variant: Variant, name: str, value: str) -> tuple[Variant, bool]:
    if weight_of(name) is Weight.NOISE and name not in variant.vary:
        return variant, True
    parts, is_sure = variant.parts(name), name in PRECONDITIONS or _always_counts(name, variant)
    if not is_sure and not (len(parts) > 1 and variant.answers > 1):
        return variant, name != "accept" or value in parts or _is_acceptable(variant, value)
    if value in parts:
        return parts[value], True
    if name == "accept" and (free := parts.get(ABSENT)) and free.media_types == {value}:
        return free, True  # it asks for just what the API gives when it has the choice
    # An id or a time that was new on each request, even where the answer was not, is noise.
    is_fresh = len(parts) == len(variant.recordings) > variant.answers
    looks_fresh = all(map(_FRESH_VALUE.search, (value, next(iter(parts)))))
    return variant, is_fresh and looks_fresh and not is_sure


def _is_acceptable(variant: Variant, accept: str) -> bool:
    """Whether a client that sends this `Accept` can take the recorded answers."""
    ranges = {each.partition(";")[0] for each in (accept or "*/*").split(",")}
    if any(each.endswith("+json") for each in ranges):
        ranges.add("application/json")
    return all(
        not ranges.isdisjoint({media, "*/*", f"{media.partition('/')[0]}/*"})
        or (media.endswith("+json") and "application/json" in ranges)
        for media in variant.media_types
    )
