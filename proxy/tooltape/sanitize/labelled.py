"""Fields inside plain text: in a log line, a connection string, a repr or JSON that was cut off."""

import re
from collections.abc import Callable, Iterator

from tooltape.sanitize.field_reader import FieldReader
from tooltape.sanitize.kinds import secret
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.place import Place

_LABELLED = re.compile(
    r"""(?<![\w-])(?P<label>[^\W\d][\w-]{0,40}+(?: [Nn]ame)?)["']?[ \t]{0,3}[:=：][ \t]{0,3}"""
    r"""(?=(?P<quote>["'])(?P<quoted>(?:[^"'\\\n]|\\.){1,2000}+)|(?P<bare>[^\n"',;&<>，。；]{1,200}))"""
)
_BARE_PERSONAL = re.compile(r"[\u3400-\u9fff][^\s]*|-?\d+\.\d+|(?:[A-Z0-9+(][\w()'/-]* ?)+")
_WORD_END = re.compile(r" |(?<=[!-~]{4})[\u3400-\u9fff]")  # Chinese goes on with no space
_CODE = re.compile(r"[A-Za-z_.]+[(\[]|(self|this|os|process|config|settings|args)\.[A-Za-z_]")
_SOURCE = re.compile(
    r"\b(?:const|let|var) [\w{\[$][^=\n]{0,60}=|\bfunction\b ?\w{0,40}\(|\) ?=>|\bdef \w{1,40}\("
    r"|\w\(\{|\}\);|\binterface \w{1,40} \{|===|\bif ?\("
)
_EXPRESSION = re.compile(r"[!=(]*[A-Za-z_$]+\d?(?:\??\.[A-Za-z_$]+\d?)*(?:[()\[{}|?!].*)?|\$?\{.*")
_TYPE = re.compile(r"String|Optional|Text|Name|User|Customer|None|Null|NULL|Unknown|N/A")
_REACH = 200


def find_labelled(
    text: str, place_of: Callable[[str], Place], reader: FieldReader
) -> Iterator[tuple[int, int, Place, Kind | None]]:
    """Each span to replace, with its field and its kind; None for a secret."""
    for found in _LABELLED.finditer(text):
        place = place_of(found["label"])
        start = found.start("quoted" if found["quote"] else "bare")
        value = found["quoted"] or found["bare"]
        word = value if found["quote"] else _WORD_END.split(value, 1)[0].rstrip(".)]}")
        if word and reader.is_secret(place, word):
            label = text[found.start() : start]
            if not (found["quote"] or _is_bare_secret(found, place, word)):
                continue
            if not found["quote"] and _is_source(found, word):
                if not reader.precedent.redacted(label):
                    continue
            elif _is_newer(place, word) and reader.precedent.kept(label, word):
                continue
            yield start, start + len(word), place, None
            continue
        if not found["quote"]:
            value = bare[0].rstrip() if (bare := _BARE_PERSONAL.match(value)) else ""
        if value and (kind := reader.personal_kind(place, value)):
            is_code = not found["quote"] and (_TYPE.fullmatch(value) or _is_source(found, value))
            if not is_code or reader.was_a_name(value):
                yield from ((start + a, start + b, place, kind) for a, b in kind.units(value))


def _is_newer(place: Place, word: str) -> bool:
    """Whether earlier releases left it."""
    return not (place.rule or secret.is_secret(place, word))


def _is_bare_secret(found: re.Match[str], place: Place, word: str) -> bool:
    """`auth: failed` is a sentence, and `password=hunter` a setting."""
    text = found.string
    is_sentence = word.isalpha() and text[found.start("bare") - 1] != "="
    if is_sentence and "pass" in place.field and len(word) >= 8:  # but for YAML
        is_sentence = found["bare"] != word or not text.endswith("  ", 0, found.start())
    return not (is_sentence or _CODE.match(word) or word in ("Bearer", "Basic"))


def _is_source(found: re.Match[str], word: str) -> bool:
    """Whether a value without quotes is a program's expression."""
    if not _EXPRESSION.fullmatch(word):
        return False
    text, at = found.string, found.start()
    before = text[max(0, at - _REACH) : at]
    after = text[at : at + _REACH]
    if "." in word:  # such as `form.password`, on a line of its own
        return bool(_SOURCE.search(before + after))
    return bool(_SOURCE.search(before.rpartition("\n")[2] + after.partition("\n")[0]))
