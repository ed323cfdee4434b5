"""Takes copies of a relay's messages to the recorder, in order and off the relay's own threads."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from tooltape.client.link import Link
from tooltape.transports.stdio.messages import INITIALIZED, Event, Message
from tooltape.transports.stdio.route import EVENTS, JSON, LINK_ERRORS, Route


class Copy:
    """A message of the client's, and what the server has said to it."""

    def __init__(self, message: Message, link: Link) -> None:
        self.message, self.link = message, link
        self.events: list[Event] = []
        self.is_cancelled = False
        self.questions: set[str] = set()
        """The ids of the server's requests in it."""
        self.refusal: bytes | None = None
        """The recorder's answer, if it holds this message back."""
        self.is_admitted = False


class Copier:
    """A queue of work for the recorder. Each method gives an event that is set once it is done."""

    def __init__(self, route: Route, listening: Link | None) -> None:
        self._holds_writes = listening.holds_writes if listening else None
        """Whether the recorder runs with `--block-writes`. None until it has been asked."""
        self._route, self._listening = route, listening
        self._would_listen = False
        """Whether a replay will ask for the messages outside any call."""
        self._jobs: SimpleQueue[tuple[Callable[[], None], threading.Event]] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def may_hold_back(self) -> bool:
        return self._holds_writes is not False

    def begin(self, copy: Copy, body: bytes) -> threading.Event:
        self._would_listen |= copy.message.get("method") == INITIALIZED

        def ask() -> None:
            if answer := self._route.post(copy.link, body):
                copy.refusal, self._holds_writes = answer.read(), True
            elif copy.link.holds_writes is not None:
                copy.is_admitted, self._holds_writes = True, copy.link.holds_writes
            elif self._holds_writes is None:
                self._holds_writes = False  # it is down, and recording never harms production

        return self._submit(ask)

    def end(self, copy: Copy, status: int | None, ending: str = "complete") -> threading.Event:
        return self._submit(lambda: self._tell(copy.link, status, copy.events, ending))

    def end_listening(self, events: list[Event]) -> threading.Event:
        """Stores what the server said outside any call."""

        def store() -> None:
            link, self._listening = self._listening, None
            is_wanted, self._would_listen = self._would_listen, False
            if (events or is_wanted) and not link:
                self._route.listen(link := Link(self._route.run))
            if link:
                self._tell(link, 200 if events else 405, events, "complete")

        return self._submit(store)

    def _tell(self, link: Link, status: int | None, events: list[Event], ending: str) -> None:
        if events and (len(events) > 1 or not events[0].is_reply):
            body, kind = b"".join(event.encoded() for event in events), EVENTS
        else:
            body, kind = b"".join(event.data for event in events), JSON
        self._route.tell(link, status, body, kind, ending)
        link.close()

    def _submit(self, job: Callable[[], None]) -> threading.Event:
        done = threading.Event()
        self._jobs.put((job, done))
        return done

    def _work(self) -> None:
        while True:
            job, done = self._jobs.get()
            with suppress(*LINK_ERRORS):
                job()
            done.set()
