"""Keeps the lengths in a cassette true when its files are edited."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from tooltape.wire.message import Exchange
from tooltape.wire.wholes import Whole, joined


class Heads:
    """Pairs each HEAD with the download whose length it gave, while the real lengths are known."""

    def __init__(self) -> None:
        self._heads: dict[int, int] = {}
        self._downloads: dict[int, int] = {}

    def see(self, order: int, exchange: Exchange, whole: Whole | None) -> None:
        request, response = exchange.request, exchange.response
        if not response or not (whole or response.status == 200):
            return
        if request.method == "HEAD" and (length := response.header("content-length")):
            self._heads[order] = hash((request.origin, request.path, length))
        elif request.method == "GET":
            size = whole.size if whole else len(response.body)
            self._downloads.setdefault(hash((request.origin, request.path, str(size))), order)

    def downloads(self) -> dict[int, int]:
        """The order of each HEAD's download, by its own."""
        return {o: self._downloads[key] for o, key in self._heads.items() if key in self._downloads}


def as_wholes(exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
    """With one answer in place of all the ranges of a file."""
    for exchange, whole in joined(exchanges):
        if not whole:
            yield exchange
        elif not whole.edited:
            yield (entire := whole.as_answer(exchange))
            whole.edited = entire.response


def edited(
    exchanges: Callable[[], Iterable[Exchange]],
    edit: Callable[[Exchange], Exchange],
    downloads: Mapping[int, int],
) -> Iterator[Exchange]:
    """Each after `edit`, which sees the ranges of a file as one answer."""
    sizes, wanted = {}, set(downloads.values())
    for exchange, whole in joined(exchanges()) if wanted else ():
        if exchange.order in wanted:
            new = whole.edit(exchange, edit) if whole else edit(exchange)
            answer = whole.edited if whole else new.response
            if answer and answer.status == 200:
                sizes[exchange.order] = len(answer.body)
    for exchange, whole in joined(exchanges()):
        new = whole.edit(exchange, edit) if whole else edit(exchange)
        size = sizes.get(downloads[new.order]) if new.order in downloads else None
        if size and new.response and new.response.header("content-length") != str(size):
            new = replace(new, response=new.response.with_header("Content-Length", str(size)))
        yield new
