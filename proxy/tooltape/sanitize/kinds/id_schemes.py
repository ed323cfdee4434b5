"""The id numbers that python-stdnum can check, and how to make another of the same scheme.

A mask says what becomes of each letter and digit: `=` stays, `?` is drawn anew, `P` is drawn with
the same parity (it tells the sex), and `Y`, `M`, `D` and `L` (a month's letter) spell the birth
date. Draws are repeated until the scheme's own check passes, so no checksum is written here.

    YYMMDD???P?     44051401359, born 14 May 1944, may become 45010287153, born 2 January 1945
"""

import re
import string
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from importlib import import_module
from random import Random
from typing import Any, NamedTuple

_MONTH_LETTERS = "ABCDEHLMPRST"
_MOST_DRAWS = 3000
_CHARACTER = re.compile(r"[0-9A-Za-z]")


class Scheme(NamedTuple):
    """One country's number."""

    module: str
    mask: str
    telling: str = ""
    """A way to write it that needs no cue, if the check passes."""
    century: tuple[int, int] = (0, 0)
    """Which digit tells the century, and by how much it grows with each."""

    @property
    def library(self) -> Any:
        return import_module(f"stdnum.{self.module}")

    def accepts(self, value: str) -> bool:
        if self.module == "cn.ric":  # the library's list of districts lacks some
            return bool(value[:17].isdigit() and self.library.calc_check_digit(value) == value[-1])
        return bool(self.library.is_valid(value))

    def part(self, characters: str, letter: str) -> str:
        return "".join(c for c, role in zip(characters, self.mask, strict=True) if role == letter)

    def birth_date(self, value: str) -> date | None:
        if "Y" not in self.mask:
            return None
        with suppress(ValueError):
            if read := getattr(self.library, "get_birth_date", None):
                born: date | None = read(value)
                return born
            year, month, day = (int(self.part(_characters(value), role) or 15) for role in "YMD")
            return date(year + (2000 if year < 30 else 1900), month, day)
        return None

    def dated(self, characters: str, born: date, moved: date) -> str:
        """With another birth date. What a scheme adds to the month or the day stays added."""
        parts = {
            "Y": str(moved.year)[-self.mask.count("Y") :],
            "L": _MONTH_LETTERS[moved.month - 1],
        }
        for role, shift in ("M", moved.month - born.month), ("D", moved.day - born.day):
            if (old := self.part(characters, role)).isdigit():
                parts[role] = f"{int(old) + shift:02}"
        supply = {role: iter(text) for role, text in parts.items()}
        roles = zip(characters, self.mask, strict=True)
        new = [next(supply[role]) if role in supply else c for c, role in roles]
        at, step = self.century
        if growth := step * (moved.year // 100 - born.year // 100):
            new[at] = str((int(new[at]) + growth) % 10)
        return "".join(new)


# Of two that accept a number, the earlier says where its birth date is.
SCHEMES = (
    Scheme("cn.ric", "======YYYYMMDD??P?"),
    Scheme("it.codicefiscale", "??????YYLDD?????", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    Scheme("mx.curp", "????YYMMDD===?????", r"[A-Z]{4}\d{6}[A-Z]{6}\w\d"),
    Scheme("no.fodselsnummer", "DDMMYY??P??"),
    Scheme("pl.pesel", "YYMMDD???P?", century=(2, 2)),
    Scheme("be.nn", "YYMMDD??P??", r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d"),
    Scheme("ee.ik", "=YYMMDD????", century=(0, 2)),
    Scheme("se.personnummer", "YYMMDD??P?", r"\d{6}-\d{4}"),
    Scheme("se.personnummer", "YYYYMMDD??P?", r"(19|20)\d{6}-\d{4}"),
    Scheme("fi.hetu", "DDMMYY??P?", r"\d{6}-\d{3}\w"),
    Scheme("fi.hetu", "DDMMYY=??P?", r"\d{6}[A-FU-Y]\d{3}\w"),
    Scheme("cz.rc", "YYMMDD????", r"\d{6}/\d{4}"),
    Scheme("dk.cpr", "DDMMYY???P"),
    Scheme("za.idnr", "YYMMDD=???==?"),
    Scheme("kr.rrn", "YYMMDD=??????", r"\d{6}-\d{7}", century=(6, 2)),
    Scheme("ro.cnp", "=YYMMDD==????", century=(0, 4)),
    Scheme("my.nric", "YYMMDD==???P", r"\d{6}-\d\d-\d{4}"),
    Scheme("id.nik", "======DDMMYY????"),
    Scheme("fr.nir", "=YYMM==????????", r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d"),
    Scheme("br.cpf", "?" * 11, r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    Scheme("tr.tckimlik", "?" * 11),
    Scheme("de.idnr", "?" * 11),
    Scheme("es.dni", "?" * 9, r"\d{8}-?[A-Z]"),
    Scheme("es.nie", "=" + "?" * 8, r"[XYZ]-?\d{7}-?[A-Z]"),
    Scheme("cl.rut", "?" * 9, r"\d\d\.\d{3}\.\d{3}-[\dK]"),
    Scheme("ar.cuit", "==" + "?" * 9, r"2\d-\d{8}-\d"),
    Scheme("ch.ssn", "===" + "?" * 10, r"756\.\d{4}\.\d{4}\.\d\d"),
    Scheme("in_.pan", "???=??????", r"[A-Z]{3}P[A-Z]\d{4}[A-Z]"),
    Scheme("in_.aadhaar", "?" * 12),
    Scheme("gb.nhs", "?" * 10),
    Scheme("nl.bsn", "?" * 9),
    Scheme("ca.sin", "?" * 9),
    Scheme("au.tfn", "?" * 9),
    Scheme("pt.nif", "=" + "?" * 8),
    Scheme("il.idnr", "?" * 9),
)


def _characters(value: str) -> str:
    return "".join(_CHARACTER.findall(value)).upper()


def _fitting(value: str) -> list[Scheme]:
    size = len(_characters(value))
    return [scheme for scheme in SCHEMES if len(scheme.mask) == size and value.isascii()]


def needs_no_cue(value: str) -> bool:
    return any(re.fullmatch(s.telling, value) and s.accepts(value) for s in _fitting(value))


def _drawn(character: str, role: str, random: Random) -> str:
    if role == "P" and character.isdigit():
        return random.choice(string.digits[int(character) % 2 :: 2])
    if role != "?":
        return character
    return random.choice(string.digits if character.isdigit() else string.ascii_uppercase)


def another_like(value: str, random: Random, move: Callable[[date], date]) -> str | None:
    """One that is valid where the value is, as far as draws allow. None if no scheme knows it."""
    value = value.upper()
    if not (schemes := [scheme for scheme in _fitting(value) if scheme.accepts(value)]):
        return None
    first, characters = schemes[0], _characters(value)
    others = [scheme for scheme in schemes[1:] if "Y" not in scheme.mask]
    if born := first.birth_date(value):
        moved = move(born)
        characters = first.dated(characters, born, moved)
    layout = _CHARACTER.sub("{}", value.replace("{", "{{").replace("}", "}}"))
    if first.module == "fi.hetu" and born and born.year < 2000 <= moved.year:
        layout = layout.replace("-", "A")  # its sign tells the century
    best = None
    for _ in range(_MOST_DRAWS):
        drawn = (_drawn(c, role, random) for c, role in zip(characters, first.mask, strict=True))
        draft = layout.format(*drawn)
        gains_a_zero = draft[0] == "0" and value[0] != "0" and first.mask[0] == "?"
        if gains_a_zero or not first.accepts(draft):
            continue
        best = draft
        # In some schemes the serial number tells the century.
        is_near = not born or abs((first.birth_date(draft) or born).year - born.year) < 70
        if is_near and all(scheme.accepts(draft) for scheme in others):
            break
    return best
