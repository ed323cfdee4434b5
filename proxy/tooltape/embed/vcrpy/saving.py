"""Writes what vcrpy holds as a cassette. Both passes of the sanitizer run before any write."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from tooltape.cassette.format import Header
from tooltape.cassette.writer import CassetteWriter, check_name
from tooltape.errors import bad_file, writing
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.message import Exchange


def save(
    path: Path,
    settings: SanitizeSettings,
    kept: Sequence[Exchange],
    new: Sequence[Exchange],
    source: Header | None,
) -> None:
    """`kept` come from the finished cassette that `source` heads, whose stand-ins stay."""
    check_name(path)
    key = load_key()
    if new and source and source.stand_ins and source.key != key.fingerprint:
        problem = "it was recorded under another key, so one value would get two stand-ins"
        raise bad_file(path, f"{problem}; set TOOLTAPE_KEY to that key, or delete it and record")
    traffic = Traffic.SANITIZED if source else Traffic.PRODUCTION
    stand_ins = StandIns(key, traffic, Pairs(source.stand_ins if source else ()))
    sanitizer = Sanitizer(settings, stand_ins, secret_values(os.environ))
    first = max((exchange.order + 1 for exchange in kept), default=0)
    exchanges = [already_clean(exchange) for exchange in kept]
    exchanges += [sanitizer.exchange(replace(e, order=n)) for n, e in enumerate(new, first)]
    scrubber = sanitizer.final_scrubber()
    if scrubber.has_learned:
        scrubber.preview(each.value for each in exchanges)
        exchanges = [exchange.map(scrubber.exchange) for exchange in exchanges]
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        writer = CassetteWriter(path, key, settings, source=source)
        try:
            for exchange in exchanges:
                writer.append(exchange, stand_ins.take_unsaved())
        except BaseException:
            writer.discard()
            raise
        writer.finish()
