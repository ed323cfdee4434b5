"""Finds streets, units and post boxes in free text.

Nearly every address has a word for "street" and a house number, and countries differ in the order:

    12 Oak Street     14 rue de la Paix     Calle Mayor 5     Hauptstraße 5     Bağdat Cad. No: 4

Without such a word it takes a cue ("my address is") or a postcode. A unit ("Apt 4") counts only
beside a street, since a course has units too. Every repeat is bounded, so the time is linear.
"""

import re
from collections.abc import Iterator
from functools import cache

from tooltape.sanitize.kinds.kind import HAN, Span, spans_of

ENGLISH = (
    "Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Court|Ct|Way|Place|Pl|Terrace"
    "|Parkway|Pkwy|Highway|Hwy|Circle|Square|Trail|Crescent|Close|Alley|Plaza|Loop"
)
_MORE_ENGLISH = (
    "Mews|Gardens|Grove|Parade|Quay|Wharf|Esplanade|Cres|Tce|Cir|Sq|Trl|Turnpike|Expressway"
    "|Marg|Nagar|Colony|Salai|Vihar|Enclave|Chowk|Apartments|Residency"
    "|Laneway|Arcade|Promenade|Causeway|Circuit|Cct|Pde|Freeway|Pike|Heights"
)
_BEFORE_NAME = (
    r"rue|avenue|av|boulevard|bd|chemin|allée|impasse|quai|cours|calle|avenida|avda|paseo|plaza"
    r"|carrer|carrera|camino|calzada|rua|travessa|alameda|praça|estrada|largo|viale|piazza|piazzale"
    r"|corso|vicolo|strada|calea|bulevardul|ul|ulica|ulicy|aleja|aleje|náměstí|trg|jalan|jl|đường"
    r"|ул|улица|улице|проспект|пр-т|просп|пер|переулок|бульвар|вул|вулиця|οδός"
    r"|бул|наб|пр|ш|шоссе|pasaje|ronda|glorieta|rambla|callejón|cerrada|privada|rodovia|contrada"
)
_AFTER_NAME = (
    r"stra(?:ß|ss)e|str|weg|allee|platz|gasse|damm|ufer|chaussee|straat|laan|gracht|plein|kade|dijk"
    r"|singel|dreef|gatan|gata|vägen|väg|gränd|torget|gade|vej|allé|stræde|veien|vegen|vei|katu|kuja"
    r"|polku|bakken|stien|steeg|hof|boulevard|utca|út|körút|ulica|cesta|улица|проспект|переулок|шоссе"
)
_ENDING_ONLY = r"(?<=\w{4})(?:n?tie)|(?<=[nsd])ring"
_TURKISH = r"caddesi|cad|cd|sokak|sokağı|sok|sk|bulvarı|blv|mahallesi|mah"
_PARTICLE = (
    "de|del|della|delle|dei|degli|di|da|das|do|dos|du|des|la|las|le|les|los|el|van|der|den|y|e"
)
_UNIT_WORD = (
    r"suite|ste|apt|apartment|unit|flat|floor|room|building|bldg|block|sector|wohnung|whg|app?to?"
    r"|appartement|apartamento|bloco|piso|depto|dpto|interno|int|scala|lgh|lok|m|daire|kat|кв|корп"
)
_BOX = (
    r"p\.? ?o\.? ?box|gpo box|post office box|private bag|postfach|postbus|postboks|boîte postale"
    r"|apartado(?: de correos| postal)?|caixa postal|casella postale|а/я"
)
_CAPITALS = "".join(filter(str.isupper, map(chr, (*range(0x500), *range(0x1E00, 0x1F00)))))
_NAME = rf"[{_CAPITALS}](?:[^\W\d_]|['\u2019-](?=[^\W\d])){{0,30}}+\.?"
_WORD = r"[^\W\d_]{2,20}+"
_NAMES = rf"(?:(?:(?:{_PARTICLE}) ){{0,2}}(?:[dl]['\u2019])?{_NAME} ?){{1,4}}(?<! )"
_END = r"(?![0-9A-Za-z_%]|[.,:-]\d)"
_HOUSE = rf"\d{{1,5}}[A-Za-z]?(?:[/-]\d{{1,4}}[A-Za-z]?){{0,2}}{_END}"
_THEN_HOUSE = rf",? (?i:(?:n[oº°r]?|núm|número|д|дом|буд|số)[.:]{{0,2}} ?|#)?{_HOUSE}"
_START = r"(?<![0-9A-Za-z_$€£-])(?<![0-9][.,:])"
_HOUSE_FIRST = rf"{_START}(?:\d{{1,4}}[/-])?\d{{1,6}}[A-Za-z]?,? "
_ENGLISH_NAMES = rf"(?:(?:{_NAME}|\d{{1,3}}(?:st|nd|rd|th)) ){{1,4}}"

ENGLISH_STREET = (
    r"(?<![0-9A-Za-z_$-])(?<![0-9][.,])[0-9]{1,6}[A-Za-z]? "
    r"(?:(?:[A-Z][A-Za-z'.-]{0,20}|[0-9]{1,3}(?:st|nd|rd|th)) ){1,4}"
    rf"(?:{ENGLISH}|{ENGLISH.upper()})(?![A-Za-z0-9])"
)
# With no spaces there is no telling where a road's name starts, so two characters stand for it.
CHINESE_STREET = rf"[{HAN}]{{2}}(?:路|街|道|巷|弄|胡同) ?[0-9]{{1,5}} ?号"
_CHINESE_UNIT = r"(?:[0-9A-Z]{1,5}(?:号楼|号院|单元|[栋棟幢座楼樓层室号號])){1,4}"
_STREETS = (
    rf"{_HOUSE_FIRST}{_ENGLISH_NAMES}(?:{ENGLISH}|{ENGLISH.upper()}|{_MORE_ENGLISH})(?![A-Za-z0-9])",
    rf"{_START}\d{{1,4}}(?: ?(?:bis|ter)|[A-Za-z])?,? (?:(?i:{_BEFORE_NAME})\.?|place|route) "
    rf"{_NAMES}"
    rf"(?<!\.)|{_START}\d{{1,4}},? (?:rue|impasse|allée) (?:(?:{_PARTICLE}) ){{0,2}}{_WORD}",
    rf"(?<![\w/])(?:(?i:{_BEFORE_NAME})(?:\. ?| )|(?:Via|VIA|al\.|os\.|pl\.|Str\.|R\.|C/) ?"
    rf"|(?<=\bin )via )(?:\d\d? (?:de )?)?{_NAMES}{_THEN_HOUSE}",
    r"(?<!\w)(?:Calle|Carrera|Cra\.?|Avenida) \d{1,3}[A-Z]? ?(?:#|No\.) ?\d{1,3}[A-Z]?-\d{1,3}",
    rf"(?<![\w-])(?=[{_CAPITALS}])(?:[\w-]{{2,40}}?(?i:{_AFTER_NAME}|{_ENDING_ONLY})"
    rf"|{_NAME} (?i:{_AFTER_NAME})|{_NAME} gate)\.?(?:{_THEN_HOUSE}|(?<=\.){_HOUSE})",
    rf"(?<![\w-])(?:(?:{_NAME} ){{1,2}}(?i:mahallesi|mah)\.?,? )?(?:{_NAME}|\d{{1,4}}\.) "
    rf"(?i:{_TURKISH})\.?{_THEN_HOUSE}",
    rf"(?<!\w)(?i:{_BOX}) #?\d{{1,6}}(?: \d\d){{0,2}}(?!\w)",
    rf"(?<!\w)(?i:(?:flat|house|plot|door|h\.?) ?no)[.:]{{0,2}} ?(?:[A-Z]-?)?{_HOUSE}",
)
_UNSPACED_STREETS = (
    CHINESE_STREET,
    rf"[{HAN}]{{2}}[路街道巷](?:[一二三四五六七八九\d]段)?(?:\d{{1,4}}[巷弄]){{0,2}}\d{{1,5}}[号號]",
    rf"[{HAN}]{{2}}(?:小区|花园|家园|大厦|大廈|公寓|广场|新村|苑|村){_CHINESE_UNIT}",
    rf"(?:(?<=[区市郡])(?:(?![区市])[{HAN}\u30a0-\u30ffのが]){{1,7}}|[{HAN}]{{2}}(?=\d\d?丁目))"
    r"(?:\d\d?|[一二三四五六七八九])(?:丁目|[-−－ー])\d{1,3}(?:番地?|[-−－ー])(?:\d{1,4}号?)?"
    r"(?![\d月日天个])",
    r"(?<=[시구군읍면] )[가-힣\d]{1,10}(?:로|길|동|가|리)(?: ?\d{1,4}번?길)? "
    r"\d{1,4}(?:-\d{1,4})?(?![\d,]\d)",
    r"(?<!\d)\d{1,4}동 ?\d{1,4}호",
)
_CUE = (
    r"(?i:\b(?:(?<!ip )(?<!mail )(?<!mac )address|adres+e?|anschrift|dirección|endereço|indirizzo"
    r"|osoite|адрес)(?: is| ist| es| é| est| to)?:?"
    r"|\b(?:liv(?:e|es|ing)|resid(?:e|es|ing)) (?:at|on)"
    r"|\b(?:ship|deliver|mov|sen[dt])(?:p?ed|e|d)?(?: it)? to:?|\bwohne (?:in der|am|im))\s{1,3}"
)
_PLACE = rf"{_HOUSE_FIRST}{_NAME}(?: {_NAME}){{0,3}}(?<!\.)"
_POSTCODE_AFTER_TOWN = (
    r"(?:[A-Z]{2},? \d{5}|(?:NSW|VIC|QLD|[SW]A|TAS|ACT|NT),? \d{4}"
    r"|[A-Z]{1,2}\d\w? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
)
_POSTCODE_BEFORE_TOWN = r"(?:\d{5}|\d{3} \d\d|\d\d-\d{3}|(?!19|20)\d{4}|\d{4} ?[A-Z]{2})"
_BY_SURROUNDINGS = (
    rf"(?P<value>{_PLACE}),? (?:Quận|Phường|[QP]\.)",
    rf"(?<![\w-])(?:(?:calle|avenida|rua|piazza|viale|ul\.|ул\.) (?:{_WORD} ){{1,4}}"
    rf"|[a-zäöüß]{{3,30}}(?:stra(?:ß|ss)e|str\.|straat|gracht|gatan|vägen|veien) ){_HOUSE}",
    rf"{_CUE}(?P<value>{_PLACE})(?=,|\n| (?:Apt|Suite|Unit)|(?<=Broadway))",
    rf"(?i:address(?: is)?:?|live[sd]? at) (?P<value>{_PLACE})",
    rf"{_CUE}(?P<value>(?:{_NAME} ){{1,3}}{_HOUSE})(?=,? (?:\d{{3}}|in )|, [{_CAPITALS}])",
    rf"(?P<value>{_HOUSE_FIRST}(?:{_NAME} ){{0,3}}?{_NAME})"
    rf"(?=,? (?:Apt\.?|Suite) \d|[,\n] ?(?:{_NAME},? ){{1,3}}{_POSTCODE_AFTER_TOWN})",
    rf"(?<![\w-])(?P<value>(?:(?:Am|An der|Im|Auf dem|Zum|Unter den|Na) )?{_NAME} {_HOUSE})"
    rf"(?=[,\n] ?{_POSTCODE_BEFORE_TOWN},? [{_CAPITALS}][^\W\d]{{2}})",
)
_NO_NAME = r"(?:the|a|of|on|in|to|at|and|down|min\w*|miles?|km|[ap]m)\b"
_LOWER_CASE = (
    rf"{_HOUSE_FIRST}(?:(?!{_NO_NAME})[A-Za-z]{{1,20}} ){{1,3}}"
    r"(?:street|st|avenue|ave|road|rd|lane|ln|boulevard|blvd|drive|dr|court|crescent|close)\b"
)
_UNIT = (
    rf"(?<!\w)(?:(?i:{_UNIT_WORD})(?:\. ?| )#?|#)(?:[A-Z]-?)?{_HOUSE}"
    r"|(?<!\w)\d{1,2}\.?[ºª°] ?(?:[A-D]\b|izq\w*|dcha)?(?<! )"
)
_PREPOSITION = re.compile(r"(?i)(?:\b(?:at|to|is|on|in|from|address|its|it's)|:)\s$")
_PRODUCT = re.compile(
    r"(?i)\b(?:(?:hard|flash|usb|disk|disc|thumb|pen|google|state|ssd|hdd|dvd|tape|optical|wheel"
    r"|test|external|shared|network|[gt]b) drive|(?:supreme|tennis|food|district) court"
    r"|(?:for|while|event|feedback|sport) loop|(?:audit|paper) trail|(?:one|two|three) way"
    r"|(?:first|second|third|st|nd|rd|th) place|(?:end|month|quarter) close)$"
)
_COUNTED = re.compile(
    r"(?<=Drive|Court|Place|Trail|Close) "
    r"(?!(?:is|was|has|as|this|needs|seems|thanks|does)\b)[a-z]+s\b"
    r"|(?<=Street) Journal"
)
_UNSPACED = re.compile(rf"[{HAN}가-힣]")
TYPE_WORDS = f"{ENGLISH}|{_MORE_ENGLISH}|{_BEFORE_NAME}|{_AFTER_NAME}|{_TURKISH}|via|al|os|gate"
SMALL_WORDS = f"{_PARTICLE}|{_UNIT_WORD}|bis|ter|no|nr|дом|house|plot|door"
ENDINGS = f"{_AFTER_NAME}|{_ENDING_ONLY}"


@cache
def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in patterns]


def is_street(value: str) -> bool:
    """Whether its own words show that it is one."""
    patterns = _compiled(*_STREETS, _LOWER_CASE)
    return any(pattern.fullmatch(value) for pattern in patterns)


def is_unit_or_box(value: str) -> bool:
    return any(pattern.fullmatch(value) for pattern in _compiled(_UNIT, *_STREETS[-2:]))


def _streets(text: str) -> Iterator[Span]:
    def follows_preposition(start: int) -> bool:
        return bool(_PREPOSITION.search(text, max(0, start - 10), start))

    for pattern in _compiled(*_STREETS, *_BY_SURROUNDINGS):
        for start, end in spans_of(pattern, text):
            is_counted = _COUNTED.match(text, end) and not follows_preposition(start)
            if not (is_counted or _PRODUCT.search(text, start, end)):
                yield start, end
    for start, end in spans_of(_compiled(_LOWER_CASE)[0], text):
        if follows_preposition(start) and not _PRODUCT.search(text, start, end):
            yield start, end


def find_streets(text: str) -> Iterator[Span]:
    """Streets first, then the units beside them."""
    if _UNSPACED.search(text):
        for pattern in _compiled(*_UNSPACED_STREETS):
            for start, end in spans_of(pattern, text):
                yield start, end
                if unit := _compiled(_CHINESE_UNIT)[0].match(text, end):
                    yield unit.span()
    streets: list[Span] = []
    for start, end in sorted(_streets(text), key=lambda span: (span[0], -span[1])):
        if not streets or start >= streets[-1][1]:
            streets.append((start, end))
    yield from streets
    starts, ends = {start for start, _ in streets}, {end for _, end in streets}
    for start, end in spans_of(_compiled(_UNIT)[0], text) if streets else ():
        if any(start - gap in ends or end + gap in starts for gap in (1, 2, 3)):
            ends.add(end)
            yield start, end
