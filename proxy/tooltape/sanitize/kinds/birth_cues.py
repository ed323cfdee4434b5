"""Finds the dates that a text calls someone's birth date.

A few words may stand between the cue and the date, unless one of them names another event:

    date of birth? sure, it's 4 March 1975      a birthday present, to arrive by 12/05/2026
"""

import re
from collections.abc import Iterator
from functools import cache

from tooltape.sanitize.kinds.date_words import WORDED_DATE
from tooltape.sanitize.kinds.kind import Span

_CUE = (
    r"(?<![a-zà-ÿа-я])(?:born|d\.?o\.?b|d/o/b|(?:date|day) of birth|birth[ -]?da(?:y|te)|b-?day"
    r"|nacimiento|nac[ií](?:[oó]|d[oa])?|f\. ?nac|cumpleaños|nascimento|nasc(?:i|eu|id[oa])?"
    r"|naissance|née?(?:\(e\))?(?= (?:le|à) )|ddn|nascita|nat[oa](?= (?:il|a) )|geb(?=[.:])|geboren"
    r"|geburts(?:datum|tag)|geboortedatum|född|født|f[öø]delsedat\w+|fødselsdato|syntymäaika"
    r"|syntynyt|urodzenia|urodz(?:on[ya]|i[łl]\w+)|ur(?=\.)|narozen\w*|na[șşs]terii|născută?"
    r"|születési|született|do[gğ]um(?:lu\w*| tarih\w+)?|рождения|родил(?:ся|ась)|д\.р|народження"
    r"|γέννησης|lahir|ttl|ngày sinh|sinh ngày|kapanganakan|kuzaliwa)(?![a-zà-ÿа-я])"
    r"|出生|生日|生年月日|誕生日|생년월일|생일|الميلاد|ميلادي|مواليد|לידה|जन्म|วันเกิด"
)
_CUE_AFTER = (
    r" (?:is|as) (?:my|his|her|the) (?:dob|date of birth|birth ?da(?:y|te))"
    r"| ?(?:geboren|doğumlu|г\. ?р\.|года рождения|生まれ|出生|생(?![가-힣])|생입니다)"
)
_DATE = (
    r"(?<![0-9])(?<![0-9][-/.])(?:[12][0-9]{3}(?:[-/.年]|년 ?)"
    r"[0-9]{1,2}(?:[-/.月]|월 ?)[0-9]{1,2}[日일]?"
    r"|[0-9]{1,2}(?:[-/. ]|\. )[0-9]{1,2}(?:[-/. ]|\. )[12][0-9]{3}"
    rf"|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.][0-9]{{2}}|(?:19|20)[0-9]{{6}}|{WORDED_DATE})"
    r"(?![0-9]|[-/.][0-9])"
)
_OTHER_EVENT = (
    r"\b(?:gift|present|party|cake|order\w*|deliver\w*|arriv\w+|ship\w+|by|before|until|since|book\w*"
    r"|expir\w+|issued|due|updated|created|joined|died|appointment|sale|dinner|trip|pedido|commande"
    r"|bestell\w+|regalo|geschenk)\b|[0-9]|\w{4}\. (?!(?:it|yes|sure)\b)|礼物|蛋糕|订单|プレゼント"
)
_CORRECTION = (
    r"[ ,]{1,2}(?:(?:but )?(?:it )?should (?:be|read)|not|instead of|to|statt|nicht|y no) "
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
_REACH, _MOST_WORDS_BETWEEN = 120, 8


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def find_cued_dates(text: str) -> Iterator[Span]:
    """Candidates, of which some are no dates."""
    done = 0
    for found in _compiled(_DATE).finditer(text):
        start, end = found.span()
        is_corrected = done and _compiled(_CORRECTION).fullmatch(text, done, start)
        if is_corrected or _follows_a_cue(text, start) or _compiled(_CUE_AFTER).match(text, end):
            done = end
            yield start, end


def _follows_a_cue(text: str, start: int) -> bool:
    *cues, between = _compiled(_CUE).split(text[max(0, start - _REACH) : start])
    is_near = bool(cues) and len(_WORD.findall(between)) <= _MOST_WORDS_BETWEEN
    return is_near and not _compiled(_OTHER_EVENT).search(between)
