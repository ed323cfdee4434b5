"""Fits a call to the recordings, asks each source for its answer, and explains a miss."""

from tooltape.replay.cures import OTHER_KEY, CureFinder
from tooltape.replay.dated_words import undated
from tooltape.replay.extras import extras_of
from tooltape.replay.guard import Permit
from tooltape.replay.ledger import Answer, missed
from tooltape.replay.made.bindings import Fitted
from tooltape.replay.named import fit_by_name, miss_for_a_gap
from tooltape.replay.origins import Origins
from tooltape.replay.sources import Question, RunState, sources_for
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.pending_call import PendingCall
from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.functions import FunctionCall
from tooltape.trace.step import Assumption, Miss
from tooltape.wire import jsontext

_OTHER_KEY = (
    "A cassette was recorded under another key, so original personal data cannot match it: "
    "send its stand-ins, or set TOOLTAPE_KEY to the recording's key"
)
_NOT_DECLARED = "It did not go out, since nothing declares it a read: list it under `tools`"


class AnswerFinder:
    """The part of one run that chooses answers. Faults and the trace are the session's."""

    def __init__(
        self, cassette_set: CassetteSet, run: RunState, sanitizer: Sanitizer, origins: Origins
    ) -> None:
        self._cassette_set, self._run = cassette_set, run
        self._sanitizer, self._origins = sanitizer, origins
        self._sources = sources_for(run)
        self._cures = CureFinder(
            run, cassette_set.settings, cassette_set.loose, lambda v: sanitizer.data(v).value
        )

    def fit(self, call: ToolCall, now: str) -> Fitted:
        fitted, index = self._fit(call, now), self._run.index
        if index.traced:
            return fit_by_name(fitted, index, lambda each: self._fit(each, now))
        return fitted

    def _fit(self, call: ToolCall, now: str) -> Fitted:
        return self._run.bindings.fit(call, now, self._nearest)

    def _nearest(self, call: ToolCall, now: str) -> ToolCall:
        if call.key in self._run.index.by_key:
            return call
        like = self._run.own_words.as_recorded(call) if call.type == "model_call" else call
        if like is not call:
            return like
        tolerant, made = self._run.options.tolerant, self._run.ledger.write_state.calls
        loose = self._cassette_set.loose
        like = loose.nearest(call, tolerant=tolerant, made=made)
        if tolerant and like is call and (plain := undated(call, now)) is not call:
            like = loose.nearest(plain, tolerant=True, made=made)
            return like if like.key in self._run.index.by_key else call
        return like

    def find(self, asked: Question) -> Answer | Permit:
        for source in self._sources:
            if found := source(self._run, asked):
                if isinstance(found, Answer) and found.miss and not found.miss.cure:
                    lacks_a_read = bool(found.attempt and found.attempt.lacks_a_read)
                    found.miss.cure = self._cures.of_failed_handler(lacks_a_read=lacks_a_read)
                return found
        if gap := miss_for_a_gap(asked.call, asked.like, self._run.index):
            return missed(asked.call, gap)
        return missed(asked.call, self._explain(asked))

    def _explain(self, asked: Question) -> Miss:
        call, miss = asked.call, self._run.near_misses.explain(asked.call)
        miss.cure = self._cures.cure(call, asked.sent)
        is_live = call.request.origin in self._run.guard.origins
        may_go_out = is_live or self._run.options.record_misses
        if may_go_out and call.effect == "read" and not call.declared:
            miss.reason += f". {_NOT_DECLARED}"
        if self._sanitizer.stand_ins.originals and self._cassette_set.has_another_key:
            miss.reason += f". {_OTHER_KEY}"
            if any(map(str(call.counted).__contains__, self._sanitizer.stand_ins.originals)):
                miss.cure = OTHER_KEY
        miss.reason += self._origins.doubt(asked.sent.origin)
        return miss

    def take(self, pending: PendingCall, found: Answer) -> None:
        """Make it the call's answer, with what it rests on."""
        asked, call = pending.question, pending.question.call
        if self._run.options.tolerant:
            found = self._run.own_words.put_into(found, call, asked.like, commit=asked.commit)
        if found.source in ("handler", "simulated") and call.is_ledger_write:
            pending.extras = extras_of(call, self._run, pending.stopwatch.started_at)
        if found.source in ("recorded", "approximate") and call.type == "tool_call":
            found.assumed = found.assumed or self._assumed_match(asked)
        pending.answer = found

    def _assumed_match(self, asked: Question) -> Assumption | None:
        """What may differ from the recorded call, unseen."""
        if isinstance(asked.call, FunctionCall) and (names := asked.call.matched_by_type):
            text = f"only the type of {' and '.join(names)} matters, since that is not data"
            setting = f"ignore: {jsontext.dump([*asked.call.tool.ignore, *names])}"
            return Assumption(text, setting)
        if guess := self._origins.assumption(asked.sent):
            return Assumption(*self._sanitizer.data([guess.text, guess.setting]).value)
        return None
