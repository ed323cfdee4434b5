"""What lets a test that holds real values play a cassette that holds stand-ins."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from tooltape.cassette.format import decode_exchange, encode_exchange
from tooltape.convert.exporters.vcr import response_fields
from tooltape.convert.importers.entries import SkipError
from tooltape.embed.vcrpy import literals
from tooltape.embed.vcrpy.credentials import echoed_credentials, without_credentials
from tooltape.embed.vcrpy.interactions import Answer, exchange_of, vcr_request
from tooltape.embed.vcrpy.other_key import Pairing
from tooltape.embed.vcrpy.vcr_internals import Matcher
from tooltape.errors import bad_file
from tooltape.project import Project
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.restorer import Restorer
from tooltape.session import clock
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.expiries.shifter import ExpiryShifter
from tooltape.wire.limits import BodyTooLargeError
from tooltape.wire.message import Exchange, Request

_CALLER = "tooltape_caller"
"""An attribute of each request that vcrpy was given from a cassette."""
_OTHER_KEY = (
    "it was recorded under another key, so the personal values that this test sends cannot be "
    "checked; set TOOLTAPE_KEY to that key, or accept any with VcrPersister(match_by_place=True)"
)


class Playback:
    """One test's use of its tooltape cassettes."""

    def __init__(
        self, project: Project, paths: Sequence[Path], played: Sequence[Exchange], *, by_place: bool
    ) -> None:
        settings = project.settings
        tools = {n: tool.model_copy(update={"handler": None}) for n, tool in settings.tools.items()}
        cassettes = CassetteSet(project.root, settings.model_copy(update={"tools": tools}), paths)
        self._name, self._catalog = paths[0], cassettes.index.catalog
        self._sanitizer = cassettes.sanitizer()
        self._expiries = ExpiryShifter(cassettes.authenticates)
        self._callers = {(each.request.url, each.request.caller) for each in played}
        self._contents = {(each.request.url, each.request.body) for each in played}
        self._read: dict[int, tuple[Any, Request | None]] = {}
        """vcrpy's requests by their ids, since each is compared many times."""
        self._sanitized: dict[Request, Request] = {}
        self._vcr_request = cache(vcr_request)
        self._read_files: set[str] = set()
        self._in_source: dict[str, str] = {}
        """The originals that the test's source holds, by stand-in."""
        self._pairing, self._has_warned, self._by_place = None, False, by_place
        self._paired: set[Request] = set()
        """The requests whose personal values were matched by their place."""
        if cassettes.has_another_key:
            pairs = cassettes.index.pairs.by_hash.values()
            personal = {pair.stand_in for pair in pairs if pair.kind in PERSONAL}
            self._pairing = Pairing([exchange.request for exchange in played], personal)

    def interaction(self, exchange: Exchange) -> tuple[Any, Answer]:
        """For vcrpy to hold, with expiries as far ahead as they were in the recording."""
        request, response = vcr_request(exchange.request), exchange.response
        assert response
        setattr(request, _CALLER, exchange.request.caller)
        if self._expiries.may_move(response):
            call = self._catalog.read(exchange.request)
            if call.type != "model_call":
                response = self._expiries.shifted(response, call, exchange.started_at, clock.now())
        return request, response_fields(response)

    def matcher(self, matches: Matcher) -> Matcher:
        """One that also accepts a request whose sanitized form `matches` accepts."""

        @wraps(matches)
        def either(sent: Any, stored: Any) -> Any:
            clean = self._clean(sent)
            try:
                if (result := matches(sent, stored)) is None or result:
                    return result
            except AssertionError:
                if not clean:
                    raise
            if not clean or not (recorded := self._request_of(stored)):
                return False
            is_known = (clean.url, clean.caller) in self._callers and clean.url == recorded.url
            if is_known and getattr(stored, _CALLER, clean.caller) != clean.caller:
                raise AssertionError("it was recorded with another credential")
            is_unchecked = self._request_of(sent) in self._paired and not self._by_place
            if (clean.url, clean.body) not in self._contents:
                clean, recorded = (without_credentials(r, recorded) for r in (clean, recorded))
            result = matches(self._vcr_request(clean), self._vcr_request(recorded))
            if is_unchecked and (result is None or result):
                # Not a miss, which in some record modes would make the call for real.
                raise bad_file(self._name, _OTHER_KEY)
            return result

        return either

    def restored(self, sent: Any, answer: Answer) -> Answer:
        """With the values that the test has sent, or holds in its source, put back."""
        if not (request := self._request_of(sent)):
            return answer
        self._read_source()
        originals = {**self._in_source, **self._sent_originals()}
        originals |= echoed_credentials(request, self._sanitizer.stand_ins)
        originals = {quote_plus(k): quote_plus(v) for k, v in originals.items()} | originals
        response = exchange_of(sent, answer).response if originals else None
        if not response or (restored := Restorer(originals).message(response)) == response:
            return answer
        return answer | response_fields(restored)

    def _sent_originals(self) -> dict[str, str]:
        originals = self._sanitizer.stand_ins.originals
        if not (self._pairing and self._by_place):
            return originals
        paired = self._pairing.theirs.items()
        originals = {theirs: originals[ours] for ours, theirs in paired if ours in originals}
        if originals and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{self._name} was recorded under another key, so the personal values that this "
                "test sends are matched by their place alone; set TOOLTAPE_KEY to that key to "
                "have them checked",
                stacklevel=2,
            )
        return originals

    def _read_source(self) -> None:
        stand_ins = self._sanitizer.stand_ins
        for file in literals.calling_files() if stand_ins.inherited.by_hash else ():
            for text in () if file in self._read_files else literals.literals_in(file):
                found = [(text[start:end], pair) for start, end, pair in stand_ins.recall(text)]
                for value, pair in [(text, stand_ins.known(text)), *found]:
                    if pair and (kind := PERSONAL.get(pair.kind)):
                        original = kind.respell(value, pair.stand_in)
                        self._in_source.setdefault(pair.stand_in, original)
            self._read_files.add(file)

    def _clean(self, sent: Any) -> Request | None:
        if not (request := self._request_of(sent)):
            return None
        if request not in self._sanitized:
            clean = self._sanitizer.request(self._expiries.as_recorded(request)).value
            own = clean
            if self._pairing:
                clean = self._pairing.as_recorded(own, self._sanitizer.stand_ins.originals)
            # A cassette does not keep each space in JSON, and `raw_body` compares them.
            line = encode_exchange(Exchange(request=clean, response=None, ending="silence"))
            self._sanitized[request] = decode_exchange(line)[0].request
            if clean != own:
                self._paired.add(request)
        return self._sanitized[request]

    def _request_of(self, sent: Any) -> Request | None:
        """None for what no cassette can hold."""
        if id(sent) not in self._read:
            self._read[id(sent)] = sent, None
            with suppress(SkipError, BodyTooLargeError, TypeError, ValueError):
                self._read[id(sent)] = sent, exchange_of(sent).request
        return self._read[id(sent)][1]
