"""Words for stand-ins, from Faker, which is read only once they are needed."""

import re
from functools import cache
from random import Random

from tooltape.sanitize.kinds.name_lists import fold, listed

_LONG_WORD = re.compile(r"[\w\u0900-\u0963]{5,}")
_LOCALES_BY_SCRIPT = {
    "el_GR": ("\u0370", "\u03ff"),
    "ru_RU": ("\u0400", "\u052f"),
    "he_IL": ("\u05d0", "\u05ea"),
    "ar_AA": ("\u0620", "\u06ff"),
    "hi_IN": ("\u0900", "\u097f"),
}


def _locale_of(word: str) -> str:
    scripts = _LOCALES_BY_SCRIPT.items()
    return next((locale for locale, (low, high) in scripts if low <= word[:1] <= high), "en_US")


@cache
def _long_names(locale: str) -> list[str]:
    names = listed(f"person/{locale}", "^(first|last)_names")
    return sorted({name for name in names if _LONG_WORD.fullmatch(name)})


def spliced_name(like: str, random: Random) -> str:
    """Two of Faker's names spliced: it reads as a name, yet is hardly ever a real customer's."""
    first, second = random.choices(_long_names(_locale_of(like)), k=2)
    return (first[:4] + second[-4:]).capitalize()


def english_name(random: Random) -> str:
    return spliced_name("", random)


@cache
def _halves(locale: str) -> tuple[set[str], set[str]]:
    names = [fold(name) for name in _long_names(locale)]
    return {name[:4] for name in names}, {name[-4:] for name in names}


def is_spliced(word: str) -> bool:
    """Whether `spliced_name` could have made a word. It could have made a few real names too."""
    word = fold(word)
    if len(word) != 8:
        return False
    heads, tails = _halves(_locale_of(word))
    return word[:4] in heads and word[4:] in tails


@cache
def _korean_syllables() -> list[str]:
    return sorted(set("".join(listed("person/ko_KR", "^first_names"))))


def korean_name(length: int, random: Random) -> str:
    return random.choice("곽성차주우구민") + "".join(
        random.choices(_korean_syllables(), k=length - 1)
    )


def katakana(length: int, random: Random) -> str:
    return "".join(
        random.choices(
            "カキクケコサシスセソタチツテトナニノハヒマミムモヤユヨラリルレロワ", k=length
        )
    )


@cache
def chinese_surnames() -> dict[str, float]:
    """By frequency."""
    from faker.providers.person.zh_CN import Provider

    return dict(Provider.last_names)


@cache
def _rare_surnames() -> list[str]:
    common_first = sorted(chinese_surnames(), key=lambda name: (-chinese_surnames()[name], name))
    return [name for name in common_first[120:] if len(name) == 1]


@cache
def common_chinese_surnames() -> frozenset[str]:
    """No stand-in has one. The traditional spellings of the commonest count too."""
    common = {name for name in chinese_surnames() if len(name) == 1}.difference(_rare_surnames())
    return frozenset(common.union("陳張劉黃楊吳趙鄭謝許葉蘇呂蕭羅"))


@cache
def given_name_characters() -> list[str]:
    from faker.providers.person.zh_CN import Provider

    return sorted(set("".join(Provider.first_names)).difference(chinese_surnames()))


def chinese_surname(random: Random) -> str:
    """A rare one, so that it is seldom another customer's."""
    return random.choice(_rare_surnames())


def chinese_characters(count: int, random: Random) -> str:
    return "".join(random.choices(given_name_characters(), k=count))
