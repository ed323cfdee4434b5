"""Names that a trained model finds in prose, when a cassette is finished.

The model only teaches. Each name becomes a pair of keyed hash and stand-in, as if a field had shown
it, and the final pass replaces it. So no answer waits for the model, and replay finds the name by
its hash, with no model at hand.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.kinds.kind import Span
from tooltape.sanitize.kinds.name_cues import CUE_WORDS, Cue
from tooltape.sanitize.kinds.name_evidence import is_thing, look_up
from tooltape.sanitize.kinds.name_lists import fold
from tooltape.sanitize.kinds.name_lookalikes import is_everyday_abroad
from tooltape.sanitize.kinds.name_prose import may_hold_prose
from tooltape.sanitize.pairs import CJK, Pair, Pairs, is_whole
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import KEEP, Rules
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.sanitize.walker import Walker
from tooltape.wire.message import Exchange

_PERSON_LABELS = frozenset({"PER", "PERSON", "GIVENNAME", "SURNAME", "FIRSTNAME", "LASTNAME"})
_NAME = PERSONAL["name"]
_LEAST_SCORE = 0.5
_OVERLAP_TOKENS = 32
# A few sentences at a time: a model that was trained on sentences loses names in a long text.
_PIECE = re.compile(r"(?s).{1,400}(?:\Z|\n|[.!?]\s|。)|.{1,400}\s|.{1,400}")
_IS_PROSE = re.compile(rf"[^\W\d_][,.:!]?\s+[^\W\d_]|[{CJK}]{{2}}")
_JOINED = re.compile(r"[_@/\\]")


class NameModel:
    """A token classifier of the transformers library."""

    def __init__(self, classify: Callable[[str], list[dict[str, Any]]]) -> None:
        self._classify, self._lock = classify, Lock()
        # Each model call of an agent repeats the conversation so far.
        self._in_piece = lru_cache(maxsize=4096)(self._read)

    def names_in(self, text: str) -> Iterator[str]:
        for piece in _PIECE.findall(text):
            yield from (piece[start:end] for start, end in self._in_piece(piece))

    def forget(self) -> None:
        self._in_piece.cache_clear()

    def _read(self, text: str) -> list[Span]:
        with self._lock:
            found = self._classify(text.encode(errors="replace").decode())
        return [
            (entity["start"], entity["end"])
            for entity in found
            if entity["entity_group"].upper() in _PERSON_LABELS
            and entity["score"] >= _LEAST_SCORE
            and is_whole(text, entity["start"], entity["end"])
            and not _JOINED.search(text, max(entity["start"] - 1, 0), entity["end"] + 1)
        ]


@cache
def load_model(name: str) -> NameModel:
    """From a folder, or by its name on Hugging Face. No code of the model's own is run."""
    try:
        import torch
        import transformers
    except ImportError as error:
        remedy = "install tooltape with its 'ner' extra, or remove that setting"
        raise _refusal(f"it needs {error.name}; {remedy}") from error
    if name.startswith(("/", ".")) and not Path(name).is_dir():
        raise _refusal(f"{name} is no folder")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)  # the other cores are the agent's
    try:
        classify = transformers.pipeline(
            "token-classification",
            model=name,
            aggregation_strategy="max",
            stride=_OVERLAP_TOKENS,
            trust_remote_code=False,
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise _refusal(f"the model {name} cannot be loaded: {cause}") from error
    labels = {label.rpartition("-")[2].upper() for label in classify.model.config.id2label.values()}
    if not labels & _PERSON_LABELS:
        raise _refusal(f"the model {name} has no label for a person, such as PER")
    return NameModel(classify)


def _refusal(problem: str) -> TooltapeError:
    return TooltapeError(f"sanitize.ner: nothing is stored without the model, and {problem}")


class _NameReader(Walker):
    """Shows the model each piece of prose, and changes nothing."""

    def __init__(self, rules: Rules, model: NameModel, stand_ins: StandIns) -> None:
        super().__init__(rules)
        self._model, self._stand_ins = model, stand_ins

    def header(self, name: str, value: str) -> str:
        return value

    def prose(self, place: Place, text: str) -> str:
        if place.rule != KEEP and _IS_PROSE.search(text) and may_hold_prose(place):
            for name in self._model.names_in(text):
                for word in _personal_words(name):
                    self._stand_ins.replace(_NAME, word)
        return text


def _personal_words(name: str) -> Iterator[str]:
    """A model takes brands for people, and lets a name start with "Regards" or "Herr"."""
    words = [name[start:end] for start, end in _NAME.units(name)]
    keys = list(map(fold, words))
    for word, key in zip(words, keys, strict=True) if keys and not is_thing(keys, Cue.NONE) else ():
        known = look_up(key)
        is_ordinary = key in CUE_WORDS or known.is_plain or is_everyday_abroad(key)
        if known.is_listed or not is_ordinary:
            yield word


def require_model(settings: SanitizeSettings) -> None:
    """Before anything is stored."""
    if settings.ner:
        load_model(settings.ner)


def find_names(
    settings: SanitizeSettings, key: Key, known: Pairs, exchanges: Iterable[Exchange]
) -> list[Pair]:
    """Pairs for the names that the first pass has left in one run. None without a model."""
    if not settings.ner:
        return []
    model, stand_ins = load_model(settings.ner), StandIns(key, Traffic.SANITIZED, known)
    reader = _NameReader(settings.rules(), model, stand_ins)
    try:
        for exchange in exchanges:
            reader.request(exchange.request)
            if exchange.response:
                reader.message(exchange.response)
    finally:
        model.forget()
    return stand_ins.take_unsaved()
