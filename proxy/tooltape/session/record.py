"""One run's way from raw exchanges to a finished cassette."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from tooltape.cassette.format import BadExchangeError, Header
from tooltape.cassette.lengths import Heads
from tooltape.cassette.reader import Cassette
from tooltape.cassette.writer import CassetteWriter, hide_partials_from_git, name_beside
from tooltape.client.protocol import SECRETS_HEADER, is_local
from tooltape.errors import TooltapeError, bad_file, writing
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session import decision_log
from tooltape.session.record_counts import UNKEYED, RecordCounts, gap_for
from tooltape.tools.catalog import Catalog
from tooltape.tools.schema.outline import as_list
from tooltape.wire import jsontext
from tooltape.wire.codings import unwrap
from tooltape.wire.limits import BodyTooLargeError
from tooltape.wire.message import Exchange, Request, Response
from tooltape.wire.wholes import Joiner, Whole

IfExists = Literal["refuse", "append", "overwrite"]


class RecordSession:
    """One run that is being recorded. `finish` or `discard` must follow."""

    has_runs = False

    def __init__(
        self,
        path: Path,
        key: Key,
        settings: SanitizeSettings,
        secrets: Sequence[str] = (),
        if_exists: IfExists = "refuse",
        source: Header | None = None,
        *,
        is_run: bool = False,
    ) -> None:
        """`source` heads the cassette that the exchanges come from, whose stand-ins then stay.

        `is_run` says that it is one of many in a `RunFolder`.
        """
        exists = path.exists()
        if exists and if_exists == "refuse":
            raise bad_file(
                path, "it exists; add --append to add to it, or --overwrite to replace it"
            )
        self.path, self.tally = path, RecordCounts()
        self.saved: Path | None = None
        """Where `finish` put the cassette."""
        self.may_stay_partial = False
        """Whether `finish` takes a full disk for no error, and gives the partial file."""
        self.unfinished: TooltapeError | None = None
        """Why it stayed partial."""
        self.originals: list[Exchange] | None = None
        """Once it is set to a list, the exchanges are also kept there, unsanitized."""
        self.gap: str | None = None
        """Why the cassette lacks calls, if it does."""
        self._failed_to_write, self._log = False, decision_log.DecisionLog()
        self._replaces_old = exists and if_exists == "overwrite"
        if is_run:  # the folder may have been deleted under a recorder that stays up
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with writing(path):
            if not is_run:
                hide_partials_from_git(path.parent)
            extends = Cassette(path) if exists and if_exists == "append" else None
            self._writer = CassetteWriter(path, key, settings, extends, source, is_run=is_run)
        self._first_order = self._writer.first_order
        traffic = Traffic.SANITIZED if source else Traffic.PRODUCTION
        stand_ins = StandIns(key, traffic, self._writer.inherited)
        self._secrets = list(secrets)
        self._sanitizer = Sanitizer(settings, stand_ins, self._secrets)
        self._joiner, self._heads = Joiner(), Heads()
        self._catalog: Catalog | None = None

    def add(
        self, exchange: Exchange, catalog: Catalog | None = None, run_id: str = UNKEYED
    ) -> None:
        """Store an exchange as it travelled. Never raises: what cannot be stored is counted."""
        self._catalog = catalog
        with self._counting_failures():
            plain = self._plain(exchange)
            released = self._joiner.add(plain)
            # A range waits in memory for the rest of its file, and counts as stored meanwhile.
            self.tally.endings[exchange.ending] += 1
            for each, whole in released:
                self._store(each, whole)

    def _store_held_ranges(self) -> None:
        """Stop waiting for the rest of their files."""
        for exchange, whole in self._joiner.rest():
            self._store(exchange, whole)

    @contextmanager
    def _counting_failures(self) -> Iterator[None]:
        try:
            yield
        except (BodyTooLargeError, BadExchangeError) as error:
            self._drop(str(error))
        except OSError as error:
            self._failed_to_write = True
            self._drop(f"the cassette could not be written: {error.strerror}")
        except Exception as error:
            self.tally.internal_errors.note(error)
            self._drop(f"it could not be sanitized ({type(error).__name__})")

    def _drop(self, reason: str) -> None:
        self.tally.dropped[reason] += 1
        self.mark_gap(reason)

    def mark_gap(self, reason: str, run_id: str = UNKEYED) -> None:
        self.gap = self.gap or gap_for(reason)

    def add_before_writes(self, exchange: Exchange) -> None:
        """Store a read as if it had come before all that the cassette holds."""
        self.add(replace(exchange, order=-1 - self._first_order))

    def _plain(self, exchange: Exchange) -> Exchange:
        response = exchange.response and unwrap(exchange.response)
        if response and is_local(exchange.request.origin):
            response = self._less_secrets(response)
        return replace(exchange, request=unwrap(exchange.request), response=response)

    def _store(self, plain: Exchange, whole: Whole | None) -> None:
        self.tally.endings -= Counter([plain.ending])
        with self._counting_failures():
            clean = self._clean(replace(plain, order=self._first_order + plain.order), whole)
            pairs = self._sanitizer.stand_ins.take_unsaved()
            self._writer.append(clean, pairs)
            self._heads.see(clean.value.order, plain, whole)
            if self.originals is not None:
                self.originals.append(plain)
            self.tally.endings[plain.ending] += 1
            self.tally.replaced.update(pair.kind for pair in pairs)
            self.tally.unread = self._sanitizer.unread
            if (catalog := self._catalog) and self._log.is_on:
                with self.tally.internal_errors.caught():
                    lines = clean.map(lambda e: decision_log.reading(catalog.read(e.request)))
                    self._log.add(f"{self.path} order {clean.value.order}", lines)

    def _clean(self, exchange: Exchange, whole: Whole | None) -> Clean[Exchange]:
        return (
            self._sanitizer.range_of(whole, exchange)
            if whole
            else self._sanitizer.exchange(exchange)
        )

    def _less_secrets(self, response: Response) -> Response:
        """A stdio server's secret, once in an answer, may go on to a model or another tool."""
        if not (told := response.header(SECRETS_HEADER)):
            return response
        found = {secret for secret in as_list(jsontext.parse(told)) if isinstance(secret, str)}
        self._secrets[:] = sorted({*self._secrets, *found} - {""}, key=lambda s: (-len(s), s))
        return response.without_headers({SECRETS_HEADER.lower()})

    def sanitized(self, request: Request) -> Request:
        """A request that is not stored, made fit to be named in a message."""
        return self._sanitizer.request(unwrap(request)).value

    def finish(self, *, failed: bool = False) -> Path | None:
        """Where the cassette went. A failed or empty recording never replaces an old one."""
        self._store_held_ranges()
        self._log.tell(self._sanitizer)
        endings, destination = self.tally.endings, self.path
        reached_nothing = endings.total() == endings["unreachable"]
        if self._replaces_old and (failed or self._failed_to_write or reached_nothing):
            if not endings:
                self.discard()
                return None
            destination = name_beside(destination, "failed")
        try:
            found = self._writer.finish(destination, self._heads.downloads())
            self.tally.replaced.update(pair.kind for pair in found)
        except OSError as error:
            problem = f"cannot finish it: {error.strerror}; the next 'tooltape record' there will"
            destination = self._writer.partial
            self.unfinished = bad_file(destination, problem)
            if not self.may_stay_partial:
                raise self.unfinished from error
        self.saved = destination
        return destination

    def set_aside(self) -> None:
        """Give up its descriptor. The partial file is then finished like one that a crash left."""
        self._store_held_ranges()
        self._writer.close()

    def discard(self) -> None:
        self._writer.discard()
