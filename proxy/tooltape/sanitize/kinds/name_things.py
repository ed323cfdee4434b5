"""Tells a shop, brand, club or town from the person it is named after, by the words around it.

my Ana Reyes card      at Ana Reyes      loja Ana Reyes      bought it from Ana Reyes      things
Ana Reyes's card       mad at Ana Reyes  llamé a Ana Reyes   an email from Ana Reyes       people
"""

import re

from tooltape.sanitize.kinds.name_lists import fold, words
from tooltape.sanitize.kinds.name_lookalikes import NEVER_NAMES, is_everyday

_VENUES = words(
    """store stores shop shops outlet boutique branch showroom supermarket pharmacy bakery
    dealership
    restaurant hotel airport station stadium hospital school mall brand fc international
    tienda sucursal farmacia supermercado restaurante aeropuerto estacion estadio colegio escuela
    universidad instituto teatro museo parque banco marca metro terminal barrio club clube
    loja lojas aeroporto estação escola shopping bairro magasin marque gare aéroport stade lycée
    hôpital école musée pharmacie negozio stazione stadio ospedale scuola liceo ristorante
    filiale marke flughafen bahnhof apotheke stadion winkel filiaal butik butikk butiken sklep
    sklepie mağazası mağazasından toko bandara магазин магазине"""
)
_GOODS = words(
    """shoes sneakers trainers boots sandals heels jeans shirt dress coat jacket suit bag handbag
    sunglasses perfume fragrance lipstick cream lamp chair sofa mattress cookware whisky whiskey
    wine guitar jersey voucher catalogue app website collection brokerage
    parfum profumo zapatos zapatillas vestido tênis chaussures robe sac scarpe borsa schuhe jacke
    tasche gutschein"""
)
_CATEGORIES = _VENUES | _GOODS
_OPENS_A_THING = _CATEGORIES - words("store shop branch dress suit app website wine bag sac")
_LAST_WORD = re.compile(r"(\w+) $")
_NEXT_WORD = re.compile(r"(?:'s)?[ -](\w+)")
_DETERMINER = re.compile(
    r"\b(?:(?P<sure>my|your|our|their|\d{1,2} ?x|two|three|(?:pairs?|bottles?|box|pack) of"
    r"|meine[nmr]?|mijn|(?:ma|mon) carte|(?:mi|la) tarjeta|meu cartao)|the|(?P<english>an?))"
    r"(?: (?:new|old|used|local|nearest|black|white|red|blue|brown|green|vintage|original))? $"
)
_ENGLISH = re.compile(r"\b(?:the|is|was|my|and|for|with|it|have|of|you)\b")
_AT_A_PLACE = re.compile(
    r"(?:(\w+) )?\b(?:at|near|in|inside|opposite|outside|via"
    r"|en|em|aus|zum|(?:pres|cerca|perto) de) $"
)
_TAKES_A_PERSON = re.compile(
    r"(?:look|yell|shout|scream|laugh|point|aim|direct|check|log|sign|loop|bring|copy|cop|fill|put"
    r"|add|call|let|send|book|pull|typ|trust|confi|pens|interest|disappoint)\w{0,4}"
    r"|mad|angry|upset|annoyed|me|him|her|them|faith|confidence"
)
_SHOPPED = re.compile(
    r"\b(?:bought|purchased|ordered|shopping|compre|comprei|comprado|comprato|achete\w?|commande"
    r"|gekauft|bestellt|gekocht|besteld|kopte|bestallde|kjøpte|købte|kupi[lł]\w+|beli)"
    r"(?: \w+){0,4} (?:from|on|en|na|no|da|chez|bei|bij|pa|hos|fran|w|di) $"
)
_SERVED_OR_TRAVELLED = re.compile(
    r"\b(?:(?:bank|banking|insured|insurance|policy|mortgage|pension|paid|pay) (?:with|through)"
    r"|(?:fulfilled|manufactured|insured|operated|powered) by|(?:i|we) work for"
    r"|(?:refund|charge|purchase|newsletter|my (?:\w+ )?(?:order|parcel|delivery)) from"
    r"|(?:fly|flying|flew|flights?|train|bus"
    r"|ferry|trip|holiday|travel\w*|relocat\w+|vuelo|voo|vol|flug)"
    r"(?: on| back| from \w+)? (?:to|from|into|a|desde|nach)) $"
)
_THEIRS = re.compile(
    r"'s (?:house|home|place|address|desk|request|name|account|\w+ \w+ing)\b"
    r"| (?:who|whom|family|household|residence|case|file|claim|estate|wedding)\b"
)
_A_RECORD = re.compile(r"'s\b| (?:account|ticket|booking|reservation|profile|record|contact)\b")
_FIXTURE = re.compile(r"\b(?:tickets?|match|game|season|derby|partido|jogo|spiel)\b")
_VERSUS = re.compile(r" (?:vs\.?|v|x) ")
_STATE = (
    "A[KLRZ]|C[AOT]|FL|GA|I[AL]|K[SY]|LA|M[INOT]|N[CDEHJMVY]|OH|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
)
_IN_A_STATE = re.compile(rf", (?:{_STATE}|BC|ON|QC|NSW|VIC|QLD)\b|,? [A-Z]{{2}} \d{{5}}\b")
_FONTS = re.compile(r"\bfont(?:-family)?: ?[^;{}\n]*$")
_ENDS_A_FONT_STACK = re.compile(r"[\w\"', -]{0,200}, ?(?:monospace|(?:sans-)?serif|system-ui)\b")
_LAST_OF_A_PHRASE = re.compile(r" ([a-z]{4,20})(?<!ed)(?<!ing)(?<!ly)(?:[,.?!)](?!\w)|$)")
_AFTER_A_PERSON = words(
    """said paid sent left wrote told took gave made came went knew kept lost quit spoke sold bought
    rang forgot asap thanks tonight instead first last back earlier later anymore overnight urgent
    phone mobile email address passport account ticket booking record profile contact details
    senior junior mate male female adult child owner director onboard herself himself"""
)
_REACH, _FONT_REACH = 60, 200


def has_a_category(keys: list[str]) -> bool:
    """Estadio Ana Reyes, Ana Reyes Outlet. In Ana Marca, the word may be a surname."""
    return len(keys) > 2 and (keys[0] in _OPENS_A_THING or keys[-1] in _CATEGORIES)


def _qualifies_a_noun(after: str) -> bool:
    """As in "Ana Reyes kettle,". An everyday word may be a verb, so only a rarer one counts."""
    found = _LAST_OF_A_PHRASE.match(after)
    if not found or found[1] in NEVER_NAMES or found[1] in _AFTER_A_PERSON:
        return False
    return not (is_everyday(found[1]) or is_everyday(found[1].removesuffix("s")))


def stands_as_a_thing(text: str, start: int, end: int) -> bool:
    """For a name with no cue of a person before it."""
    before, after = fold(text[max(0, start - _REACH) : start]), fold(text[end : end + _REACH])
    if _THEIRS.match(after):
        return False
    if _ENDS_A_FONT_STACK.match(text, end):
        return True
    if _FONTS.search(text, max(0, start - _FONT_REACH), start):
        return True
    if " " not in text[start:end] and _IN_A_STATE.match(text, end):
        return True
    last, following = _LAST_WORD.search(before), _NEXT_WORD.match(after)
    if last and last[1] in _OPENS_A_THING:
        return True
    if following and after[0] != "'" and following[1] in _CATEGORIES:
        return True
    is_english = bool(_ENGLISH.search(before) or _ENGLISH.search(after))
    if is_english and " " in text[start:end] and _qualifies_a_noun(text[end : end + _REACH]):
        return True
    if found := _DETERMINER.search(before):
        if found["english"]:  # elsewhere "a" and "an" stand before people
            return is_english
        return bool(found["sure"]) or not _A_RECORD.match(after)
    if found := _AT_A_PLACE.search(before):
        return not _TAKES_A_PERSON.fullmatch(found[1] or "") and not after.startswith("'s ")
    if _VERSUS.match(after) or (last and _VERSUS.match(f" {last[1]} ")):
        return bool(_FIXTURE.search(before + after))
    return bool(_SHOPPED.search(before) or _SERVED_OR_TRAVELLED.search(before))
