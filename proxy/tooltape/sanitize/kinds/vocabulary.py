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
