"""Names in Chinese, Japanese and Korean text, where no capital or space marks them.

A cue gives one end of the name, and a surname or a function word the other. A stand-in has a
surname and a length like its original's, so it is found with the same ends or not at all.
"""

import re
from collections.abc import Iterator

from tooltape.sanitize.kinds import vocabulary
from tooltape.sanitize.kinds.kind import HAN, Span, spans_of
from tooltape.sanitize.kinds.name_lookalikes import CHINESE_WORDS

_FUNCTION_WORDS = (
    "的了是在和与及或我你您他她它们这那有没不要想说问请已将把被给到从对就都也还又很吗呢吧啊"
    "电手地住身订来去买收发打联反投申表称于为因等先女小老经师同号今昨刚需能会可個這說請電"
)
_CHINESE_CUE = re.compile(
    r"(?:我叫|[他她]叫|名叫|名字[是叫]|姓名[是为]?|我是|本人|[收寄发]件人|收货人|收貨人|联系人|聯絡人|持卡人"
    r"|负责人|申请人|收款人|户名|客户|用户|顾客|乘客|患者|客服|经理|同事|尊敬的|亲爱的|转给|联系)"
    rf"[是为]?[:： ]{{0,2}}(?=(?P<value>[{HAN}]{{2,5}}))"
)
_CHINESE_HONORIFIC = re.compile(rf"[{HAN}]{{1,3}}(?=先生|女士|小姐|老师|医生|师傅|同学)")
_KANA = re.compile("[\u3041-\u30ff]")
_JAPANESE = re.compile(
    rf"(?<![{HAN}々])(?:担当者?)?+(?P<value>(?:[{HAN}々]{{1,4}} )?[{HAN}々]{{2,5}})"
    r"(?= ?(?:様|さま|さん|と申します|といいます|と言います))"
)
_JAPANESE_LABELLED = re.compile(
    rf"(?:名前は|氏名[は:：]|名前[:：]) ?"
    rf"(?P<value>[{HAN}々]{{2,5}}+(?: [{HAN}々]{{1,3}}+)?)(?![{HAN}])"
)
_JAPANESE_NOUN = re.compile("[者客皆仕同模多奥各員社店屋長主御族様労走話]$")
KOREAN_NAME = (
    "[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민][가-힣]{2}"
)
_KOREAN = [
    re.compile(
        rf"(?:이름은|성함은|예금주|(?:이름|성명|수령인|받는 ?분) ?:) ?(?P<value>{KOREAN_NAME})"
    ),
    re.compile(
        rf"(?:저는|하세요[,.]?|상담원) (?P<value>{KOREAN_NAME})(?=입니다|이라고|라고|이에요|예요)"
    ),
    re.compile(rf"(?<![가-힣])(?P<value>{KOREAN_NAME})(?<![객생장원자사])(?= ?(?:님|씨|고객님))"),
]
_HAN_RUN = re.compile(f"[{HAN}々]+")


def find_cjk_names(text: str) -> Iterator[Span]:
    for pattern in _KOREAN:
        yield from spans_of(pattern, text)
    yield from _japanese(text)
    if _KANA.search(text):
        return
    for cue in _CHINESE_CUE.finditer(text):
        if length := _length_of_name(cue["value"]):
            yield cue.end(), cue.end() + length
    for found in _CHINESE_HONORIFIC.finditer(text):
        for start in range(*found.span()):
            name = text[start : found.end()]
            if name[0] in vocabulary.common_chinese_surnames() and (
                len(name) == 1 or _length_of_name(name) == len(name)
            ):
                yield start, found.end()
                break


def _japanese(text: str) -> Iterator[Span]:
    for pattern in (_JAPANESE, _JAPANESE_LABELLED):
        for start, end in spans_of(pattern, text):
            parts = list(_HAN_RUN.finditer(text, start, end))
            if not _JAPANESE_NOUN.search(parts[-1][0]):
                yield from (part.span() for part in parts if not _JAPANESE_NOUN.search(part[0]))


def _length_of_name(text: str) -> int:
    """Of the Chinese name that a text starts with, or 0."""
    surnames = vocabulary.chinese_surnames()
    length = surname = 2 if text[:2] in surnames else 1
    is_common = text[0] in vocabulary.common_chinese_surnames()
    if not is_common and (text[:surname] not in surnames or text[0] in _FUNCTION_WORDS):
        return 0
    for character in text[surname : surname + 2]:
        if character in _FUNCTION_WORDS and character not in vocabulary.given_name_characters():
            break
        length += 1
    is_word = text[:2] in CHINESE_WORDS
    is_rare = not is_common and surname == 1
    runs_on = length < len(text) and text[length] not in _FUNCTION_WORDS
    if length == surname or is_word or (is_rare and runs_on):
        return 0
    return length
