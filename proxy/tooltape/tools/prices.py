"""What a model call costs."""

from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from pydantic import NonNegativeFloat

from tooltape.config_files import Settings


class Usage(NamedTuple):
    """The tokens that one model call used."""

    input: int = 0
    """The whole prompt, with what was read from the provider's cache or written to it."""
    output: int = 0
    """With reasoning."""
    cached: int = 0
    cache_written: int = 0


class Price(Settings):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat = 0
    cached: NonNegativeFloat | None = None
    """For input that is read from the provider's cache; the default is the price of input."""

    def of(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        fresh = max(usage.input - usage.cached, 0)
        total = fresh * self.input + usage.cached * cached + usage.output * self.output
        return round(total / 1e6, 12)


def own_price(prices: Mapping[str, Price], model: str) -> Price | None:
    """The user's price under the model's very name, or else under the first pattern that fits."""
    fitting = (price for pattern, price in prices.items() if fnmatchcase(model, pattern))
    return prices.get(model) or next(fitting, None)


@cache
def load_list() -> None:
    """The slow part of the first `listed_cost`, for a server to do off its event loop."""
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


def listed_cost(
    usage: Usage, model: str, url: str, seller: str | None, http_date: str | None
) -> float | None:
    """At the host's list price on that date; for an unknown host, the seller's or the maker's."""
    import genai_prices  # slow to import, and many runs call no model

    when = None
    with suppress(ValueError):
        when = parsedate_to_datetime(http_date or "").astimezone()
    providers: list[dict[str, Any]] = [{"provider_api_url": url}, {"provider_id": seller}]
    for provider in providers:
        with suppress(LookupError, ValueError):  # no such model; counts that contradict each other
            counts = genai_prices.Usage(
                input_tokens=usage.input,
                output_tokens=usage.output,
                cache_read_tokens=usage.cached,
                cache_write_tokens=usage.cache_written,
            )
            price = genai_prices.calc_price(counts, model, genai_request_timestamp=when, **provider)
            return float(price.total_price)
    return None
