"""Words for stand-ins, from Faker, which is imported only once a stand-in has to be made."""

from functools import cache
from random import Random


@cache
def _english_names() -> list[str]:
    from faker.providers.person.en_US import Provider

    return sorted({name for name in (*Provider.first_names, *Provider.last_names) if len(name) > 4})


def english_name(random: Random) -> str:
    """Two of Faker's names spliced: it reads as a name, yet is hardly ever a real customer's."""
    first, second = random.choices(_english_names(), k=2)
    return (first[:4] + second[-4:]).capitalize()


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
def _given_name_characters() -> list[str]:
    from faker.providers.person.zh_CN import Provider

    return sorted(set("".join(Provider.first_names)).difference(chinese_surnames()))


def chinese_surname(random: Random) -> str:
    """A rare one, so that it is seldom another customer's."""
    return random.choice(_rare_surnames())


def chinese_characters(count: int, random: Random) -> str:
    return "".join(random.choices(_given_name_characters(), k=count))
