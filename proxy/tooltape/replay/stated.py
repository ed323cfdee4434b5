"""The amounts, currencies and ids that a text states."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from tooltape.tools.conventions import AMOUNT_FIELDS, is_id_field
from tooltape.wire.fields import snake

_CURRENCIES = {
    "$": r"\$|\b(usd|cad|aud|dollars?|bucks)\b|美元",
    "€": r"€|\b(eur|euros?)\b|欧元",
    "£": r"£|\b(gbp|pounds?)\b",
    "¥": r"¥|\b(jpy|cny|rmb|yen|yuan)\b|(?<=\d)\s?[元円]",
    "₹": r"₹|\b(inr|rupees?)\b",
}
_CURRENCY = "|".join(_CURRENCIES.values())
_BEFORE_MONEY, _AFTER_MONEY = re.compile(rf"({_CURRENCY}) ?$"), re.compile(rf" ?({_CURRENCY})")
_BEFORE_ID = re.compile(r"(#|\b(order|ticket|invoice|id|number) )$")
_TOKEN = re.compile(r"https?://\S*[\w/]|[a-z0-9]+(?:(?:[_.@+/:-]+|(?<=\d),(?=\d))[a-z0-9]+)*")
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+)(?:[.,](\d+))?")
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6}
_WORD = "|".join([*_VALUES, *_SCALES])
_SPELLED = re.compile(rf"\b(?:(?:{_WORD})[ -](?:and )?){{1,12}}(?={_CURRENCY}|cents|percent)")


def _in_digits(spelled: re.Match[str]) -> str:
    total = part = 0
    for word in re.findall("[a-z]+", spelled[0]):
        part = (part or 1) * _SCALES[word] if word in _SCALES else part + _VALUES.get(word, 0)
        if _SCALES.get(word, 0) > 100:
            total, part = total + part, 0
    return f"{total + part} "


def _plain(text: str) -> str:
    return _SPELLED.sub(_in_digits, unicodedata.normalize("NFKC", text).lower())


def _facts(text: str) -> Iterator[tuple[Decimal | str, str]]:
    """Each number and id, and whether it is written as `money`, as an `id` or neither."""
    for token in _TOKEN.finditer(text):
        before = text[max(token.start() - 10, 0) : token.start()]
        if number := _NUMBER.fullmatch(token[0]):
            is_money = _BEFORE_MONEY.search(before) or _AFTER_MONEY.match(text, token.end())
            kind = "money" if is_money or len(number[2] or "") == 2 else ""
            value = Decimal(f"{number[1].replace(',', '')}.{number[2] or 0}")
            yield value, kind or ("id" if _BEFORE_ID.search(before) else "")
        elif re.search(r"[\d@_]|://", token[0]):
            yield token[0], "id"


def _currencies(text: str) -> set[str]:
    return {sign for sign, pattern in _CURRENCIES.items() if re.search(pattern, text)}


def states_no_more(text: str, recorded: str, own: Sequence[tuple[str, Any]]) -> bool:
    """Whether all that it states stands in the recorded text, or in the call's `own` fields."""
    ids: set[Decimal | str] = set()
    amounts: set[Decimal | str] = set()
    others: set[Decimal | str] = set()
    for field, leaf in own:
        facts = {fact for fact, _ in _facts(_plain(str(leaf)))}
        if is_id_field(field):  # ORD-1042 is also called 1042
            ids |= facts | set(map(Decimal, re.findall(r"\d{3,}", str(leaf))))
        else:
            others |= facts
            if AMOUNT_FIELDS.search(snake(field)):
                amounts |= facts
    # APIs count in cents, and people do not.
    units = {n / 100 for n in amounts if isinstance(n, Decimal) and n == n.to_integral_value()}
    known = {"money": others | units, "id": ids | (others - amounts), "": ids | others}
    for fact, kind in _facts(_plain(recorded)):
        for each in known if not kind and fact not in known[""] else (kind, ""):
            known[each].add(fact)
    if any(fact not in known[kind] for fact, kind in _facts(_plain(text))):
        return False
    context = " ".join([recorded, *(str(leaf) for _, leaf in own)])
    # An id of letters alone, such as a booking's, is known by its likeness to the call's own.
    lengths = {len(leaf) for f, leaf in own if is_id_field(f) and str(leaf).isupper()}
    codes = re.findall(r"\b[A-Z]{5,}\b", text)
    if any(len(code) in lengths and code not in context for code in codes):
        return False
    currencies = _currencies(_plain(context))
    return not currencies or _currencies(_plain(text)) <= currencies
