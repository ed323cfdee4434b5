import re
from collections.abc import Callable
from functools import lru_cache

from tooltape.sanitize.forbidden import OF_ENVIRONMENT
from tooltape.sanitize.free_text import TEXT
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL, jwt
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.kinds.secret import TOKEN_PREFIX
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.redactor import Redactor
from tooltape.sanitize.rules import SECRET
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.sanitize.walker import Walker
from tooltape.wire.fields import PLACEHOLDER

_PLAIN_NAME = re.compile(r"[\w$-]{1,40}")
_MADE_UP_SECRET = re.compile(
    rf"(\w+ )?({PLACEHOLDER}( {OF_ENVIRONMENT})?"
    rf"|([a-z]+[-_]){{0,2}}{TOKEN_PREFIX}(dummy|[0-9a-f]{{20}}))"
    r"|\$\{?[A-Z_]+\}?"
)


class _Tripwire(StandIns):
    """Changes nothing, and tells of each value that is no stand-in."""

    def __init__(self, accepted: Pairs, trip: Callable[[Kind, str], None]) -> None:
        super().__init__(Key(b""), Traffic.SANITIZED)
        self._accepted, self._trip = accepted, trip

    def replace(self, kind: Kind, value: str, prepared: str | None = None) -> str:
        if value not in ("", PLACEHOLDER) and not self._accepted.has_stand_in(value, kind):
            self._trip(kind, value)
        return value


class Inspector(Redactor):
    """Walks as the sanitizer does, but only notes what it would replace. It needs no key."""

    spare_levels = Walker.spare_levels

    def __init__(
        self,
        settings: SanitizeSettings,
        accepted: Pairs,
        report: Callable[[str, str, str], None],
        *,
        is_handwritten: bool = False,
    ) -> None:
        """`report` gets field, kind and value. People may write examples, such as a@example.com."""
        super().__init__(settings, _Tripwire(accepted, self._trip), ())
        self.turn_to(from_agent=False)
        self.visiting: list[tuple[Place, str]] = []
        """The value at hand, after those that it stands inside."""
        self._report, self._is_handwritten = report, is_handwritten
        self._is_probing = self._probe_tripped = False
        self._shown = lru_cache(maxsize=4096)(self._fit_to_show)

    # Past the memos, since each place where a value stands is a finding.
    headers = Walker.headers
    fields = Walker.fields
    segment = Walker.segment
    _items = Walker._items

    def drops(self, reason: str) -> bool:
        self._report(self._field(), reason, "")
        return False

    def header(self, name: str, value: str) -> str:
        self._visit(Place(name), value, lambda: self._check_header(name, value))
        return value

    def _check_header(self, name: str, value: str) -> None:
        if super().header(name, value) != value and name.lower().endswith("authorization"):
            self._trip(Kind(), value, SECRET)

    def key(self, name: str) -> str:
        self._visit(Place(name), name, lambda: Walker.key(self, name))
        return name

    def value(self, place: Place, text: str) -> str:
        if self._is_handwritten and place.field in ("cookie", "set_cookie") and "=" in text:
            # An export holds headers as fields.
            self._visit(place, text, lambda: self._check_header(place.name, text))
            return text
        self._visit(place, text, lambda: Redactor.value(self, place, text))
        return text

    def _visit(self, place: Place, text: str, look: Callable[[], object]) -> None:
        self.visiting.append((place, text))
        try:
            look()
        finally:
            self.visiting.pop()

    def _trip(self, kind: Kind, value: str, label: str = "") -> None:
        label = label or (kind.name if kind.name in PERSONAL or kind is TEXT else SECRET)
        if label == SECRET and (_MADE_UP_SECRET.fullmatch(value) or jwt.is_forged(value)):
            return
        if self._is_probing:
            self._probe_tripped = True
        elif not (self._is_handwritten and kind.is_reserved(value)):
            self._report(self._field(), label, value)

    def _field(self) -> str:
        places: dict[int, Place] = {}
        for innermost, _ in self.visiting:
            chain: list[Place] = []
            place: Place | None = innermost
            while place and place.name:
                chain.append(place)
                place = place.parent
            places |= {id(step): step for step in reversed(chain)}
        return ".".join([self._shown(place.name.strip()) for place in places.values()])

    def _fit_to_show(self, name: str) -> str:
        """A field's name can be data too."""
        self._is_probing, self._probe_tripped = True, False
        self.prose(NOWHERE, name)
        self._is_probing = False
        return name if _PLAIN_NAME.fullmatch(name) and not self._probe_tripped else "*"
