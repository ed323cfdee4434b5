"""What a model call costs."""

from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from pydantic import NonNegativeFloat

from tooltape.config_files import Settings

# Anthropic adds 25% to the price of input for five minutes in its cache, and 100% for an hour.
_HOUR_TO_LISTED_SURCHARGE = 4


class Usage(NamedTuple):
    """The tokens that one model call used."""

    input: int = 0
    """The whole prompt, with what was read from the provider's cache or written to it."""
    output: int = 0
    """With reasoning."""
    cached: int = 0
    cache_written: int = 0
    cache_written_1h: int = 0
    """The part of `cache_written` that is kept for an hour."""


class Price(Settings):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat = 0
    cached: NonNegativeFloat | None = None
    """For input that is read from the provider's cache; the default is the price of input."""
    cache_written: NonNegativeFloat | None = None
    """For input that is written to that cache; the default is the price of input."""
    cache_written_1h: NonNegativeFloat | None = None
    """For input that is written to it for an hour; the default is `cache_written`."""

    def of(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        written = self.input if self.cache_written is None else self.cache_written
        for_an_hour = written if self.cache_written_1h is None else self.cache_written_1h
        fresh = max(usage.input - usage.cached - usage.cache_written, 0)
        total = fresh * self.input + usage.cached * cached + usage.output * self.output
        total += (usage.cache_written - usage.cache_written_1h) * written
        total += usage.cache_written_1h * for_an_hour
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
    listed = _listed(usage, model, url, seller, http_date)
    if listed is None or not usage.cache_written_1h:
        return listed
    as_input = usage._replace(cache_written=usage.cache_written - usage.cache_written_1h)
    plain = _listed(as_input, model, url, seller, http_date) or 0.0
    return round(plain + _HOUR_TO_LISTED_SURCHARGE * (listed - plain), 12)


def _listed(
    usage: Usage, model: str, url: str, seller: str | None, http_date: str | None
) -> float | None:
    """With every write to the cache at the rate for five minutes."""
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
