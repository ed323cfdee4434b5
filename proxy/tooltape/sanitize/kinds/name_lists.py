"""Names, everyday words and towns from Faker's locales.

Importing those locales takes most of a second, so their source is read as text instead, and only
once a text has a word that could be a name. All lists are in `fold`'s spelling.
"""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
_ATTRIBUTE = re.compile(r"\n    (\w+)(?::[^=\n]*)? = ")
_STRING = re.compile(r'"([^"\n]+)"')
_FAMILY_ENDING = re.compile(
    "[a-zа-я]{3}(?:[sc]k[ia]|wicz|[oe]va|enko|vich?|escu|oglu|poulos|shvili|sson|ssen|berg|stein"
    "|dottir|[iy]dze|qvist|[aeiou]vic|[dfhklmnrstz]ov|chuk|czyk|yama|moto|guchi|shima|kawa|chukwu"
    "|mann|worth|swamy|[ое]ва|ск(?:ии|ая)|енко|вич|вна)$"
)
_WIDESPREAD = (
    "en en_US en_GB en_IN en_NG en_PK es_ES es_MX pt_BR pt_PT fr_FR fr_DZ de_DE it_IT nl_NL pl_PL "
    "ru_RU uk_UA sv_SE no_NO ja_JP ar_AA hi_IN"
)
_FURTHER = (
    "tr_TR id_ID vi_VN zh_CN cs_CZ da_DK fi_FI hu_HU ro_RO hr_HR el_GR he_IL sw yo_NG ig_NG "
    "en_NZ de_AT en_KE tw_GH zu_ZA ha_NG nl_BE fr_BE fr_CA es_AR es_CO"
)


def fold(text: str) -> str:
    """Lower case with no accents, as people often type."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower())).replace("’", "'")


def words(text: str) -> frozenset[str]:
    return frozenset(fold(text).split())


def phrases(text: str) -> frozenset[str]:
    """Of a list with commas."""
    return frozenset(" ".join(phrase.split()) for phrase in fold(text).split(","))


def listed(provider: str, attributes: str) -> list[str]:
    """The strings in those of a provider's attributes whose names match a pattern."""
    spec = find_spec("faker")
    path = Path((spec and spec.origin) or "").parent / "providers" / provider / "__init__.py"
    if not path.exists():  # a locale that an older Faker lacks
        return []
    _, *parts = _ATTRIBUTE.split(path.read_text("utf-8"))
    return [
        string
        for name, source in zip(parts[::2], parts[1::2], strict=True)
        if re.search(attributes, name)
        for string in _STRING.findall(source.partition("\n    def ")[0])
    ]


@cache
def _names(locales: str, attributes: str) -> frozenset[str]:
    found = (name for locale in locales.split() for name in listed(f"person/{locale}", attributes))
    return words(" ".join(name for name in found if " " not in name))


def is_given(word: str) -> bool:
    return is_widespread_given(word) or word in _names(_FURTHER, "first_.*name")


def is_widespread_given(word: str) -> bool:
    return word in _names(_WIDESPREAD, "first_.*name")


def is_family(word: str) -> bool:
    is_listed = word in _names(f"{_WIDESPREAD} {_FURTHER}", "last_.*name")
    return is_listed or bool(_FAMILY_ENDING.search(word))


def is_frequent_given(word: str) -> bool:
    return word in _names("en_US", "first_name")


def is_frequent_family(word: str) -> bool:
    return word in _names("en_US en", "last_name")


@cache
def everyday_words(locales: str) -> frozenset[str]:
    lists = (listed(f"lorem/{locale}", "word_list|parts_of") for locale in locales.split())
    return words(" ".join(word for some in lists for word in some if not word.istitle()))


@cache
def regions() -> frozenset[str]:
    names = listed("address/en_US", "^states$") + listed("address/en", "^countries$")
    return phrases(",".join(names))


@cache
def places() -> frozenset[str]:
    return regions() | phrases(",".join(listed("geo", "land_coords")))
