"""What the words before a number say that it is.

Nine digits may be a phone, an id, an account or an order. The nearest cue in the sentence decides,
if only a few words stand between. A number in a list has the cue of the one before it.

    call me on 612 345 678 or 699 000 111       two phones
    call me about order 612 345 678             a thing, which stays
"""

import re
from functools import cache, lru_cache

from tooltape.sanitize.kinds.kind import Span, digits_of

PHONE, ID, ACCOUNT, THING = "phone", "id", "account", "thing"
CONTACT = "contact"
"""A hint of a phone: "call" also stands in "API call"."""
_ANY_ACCOUNT = "any_account"

# Whole words, then those of scripts in which no space ends a word.
_CUES = {
    ID: (
        r"ssn|ss#|social(?: security| insurance)?(?! media)|national (?:id\w*|insurance)|nino"
        r"|ni n\w+|nhs|medicare|medicaid|passports?|(?:driver'?s?'?|driving) licen[cs]e|dl"
        r"|licen[cs]e n(?:o|umber)|tax(?:payer)? (?:id\w*|number|no|file|code|reference)|i?tin|tfn"
        r"|id card|identity (?:card|number|document)|(?:state|personal|government|emirates) id"
        r"|(?:^|(?<=\W )|my |his |her )id n(?:o|umber)|t\.?c|voter id|green card|residence permit"
        r"|my number card|ird|pps?n?"
        r"|(?:my|his|her) sin|sin(?= ?[:#]| is| n(?:o|umber)\b)|aadh?aa?r|pan|nric|hkid|cnic|nik"
        r"|ktp|mykad|bvn|nin|iqama|cccd|cmnd|cpf|rg|cnh|dni|nie|nif|curp|rut|cui[lt]|c[eé]dula"
        r"|pas+aporte?|passaporto|seguridad social|seguro social|nss|codice fiscale|patente"
        r"|carta d'identità|nir|s[eé]curit[eé] sociale|sécu|passeport|num[eé]ro fiscal"
        r"|permis de conduire|carte d'identité|steuer-?(?:id\w*|n\w*r)|idnr|\w*ausweis\w*|ahv"
        r"|reisepass\w*|passnummer|führerschein\w*|\w*versicher(?:ungs|ten)nummer|bsn|paspoort\w*"
        r"|burgerservicenummer|rijksregisternummer|rijbewijs\w*|personnummer|personnr|cpr"
        r"|f[øo]dselsnummer|henkilötunnu\w+|hetu|isikukood|pesel|dow[oó]du? osobist\w+|paszport\w*"
        r"|rodné číslo|cnp|oib|jmbg|egn|егн|amka|kimlik|tckn|pasaport|паспорт\w*|снилс|инн|іпн",
        "身份[证證]|身分證|证件号|护照|護照|驾驶证|驾照|社保[号卡]|マイナンバー|個人番号|免許証"
        "|パスポート|旅券|주민(?:등록)?번호|여권|면허|आधार|رقم الهوية|جواز|תעודת זהות|บัตรประชาชน",
    ),
    ACCOUNT: (
        r"(?:bank|checking|chequing|savings|current) acc(?:oun)?t|acc(?:oun)?t\.? ?(?:n(?:o"
        r"|umber)|#)"
        r"|bank(?=:? $)|rek(?:ening)?|a/c|sort ?code|bsb|iban|clabe|cbu|rib|konto-?n\w*r"
        r"|kontonummer|bankkonto|bankgiro"
        r"|rekening\w*|n[uú]mero de (?:cuenta|compte)|cuenta bancaria|compte bancaire"
        r"|conta corrente"
        r"|conto corrente|n\w*r (?:konta|rachunku)|číslo účtu|tilinumero|hesap n\w+|номер сч[её]та",
        "银行账[号户]|收款账[号户]|銀行帳[號戶]|口座|계좌",
    ),
    _ANY_ACCOUNT: (r"acc(?:oun)?t|konto|cuenta|conta|compte", "账号"),
    PHONE: (
        r"(?:tele|cell)?phones?|t[eé]l|ph|mob|mobiles?|cell|landline|fax|whats ?app|wa(?=:? $)"
        r"|viber|callback"
        r"|(?:call|ring|text|reach|contact|message|sms) (?:me|him|her|us|them|back)|reach(?:ed"
        r"|able)"
        r"|(?:my|his|her|new|contact|home|work|best) (?:number|no)|t[eé]l[eé][fp]h?[oó]+n\w*"
        r"|tel[fn]r?"
        r"|tlf|tfno|handy\w*|mobil\w*|rufnummer|festnetz|erreich\w+|portable|joi(?:gnable|ndre)"
        r"|(?:r?appel\w+)[ -](?:moi|au)|m[oó]vil|cel|celular|cellulare|telem[oó]vel|fone|ll[aá]m\w+"
        r"|lig(?:ue|ar)|chiam\w+|(?:mi|meu|mon|mio|meine|mijn|mitt|mit) n[uú]m+[eé]ro?"
        r"(?! d[ei] c[ou])|bel m\w+"
        r"|bereik\w+|mobiel\w*|ring m[ie]g|puh|puhelin\w*|kom[oó]rk\w+|zadzwo\w+|cep|gsm|numaram"
        r"|тел|телефон\w*|моб\w*|\w*звон\w+|мой номер|τηλ\w*|no\.? hp|sđt|điện thoại",
        "电话|電話|手机|手機|联系方式|致电|座机|携帯|連絡先|전화|연락처|휴대폰|핸드폰|फ़?ोन|मोबाइल"
        "|هاتف|جوال|טלפון|נייד|โทร",
    ),
    CONTACT: (
        r"call(?:ed|ing)?|ring|text|dial|contact|sms|office|desk|home|direct|[tmp](?=:)",
        "联系",
    ),
    THING: (
        r"orders?|invoices?|tracking|ticket|case|ref|reference|serial|s/n|sku|isbn|imei|ean|model"
        r"|part|item|error|version|build|transaction|booking|confirmation|shipment|parcel|awb|po"
        r"|rma|receipt|id|timestamp|amount|total|balance|price|costs?|fee|bestell\w*|rechnung\w*"
        r"|auftrag\w*|sendung\w*|kundennummer|commande|facture|colis|suivi|pedido|factura|fatura"
        r"|ordine|fattura|factuur\w*|ordre\w*|ordernummer|zamówieni\w+|sipariş\w*|заказ\w*",
        "订单号?|訂單|单号|编号|流水号|注文番号|伝票番号|追跡番号|주문 ?번호|송장 ?번호",
    ),
}
_REACH, _MOST_WORDS_BETWEEN = 90, 4
_NO_SPACES = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_NO_SPACES}]"
_ENDS_A_CUE = re.compile(r"\d{3}|[!?;。！？{}<>]|\w\(|\n\s*\n|(?<![:\s])\n|(?<=\w{5})\. (?=[A-Z])")
_WORD = re.compile(rf"[{_NO_SPACES}]{{1,2}}|{_LETTER}+")
_LISTED = re.compile(r" ?(?:[,/、或]|,? ?(?:or|and|oder|und|ou|et|of|o|y|e|или)) ?")
_ONLY_A_LABEL = re.compile(r"(?:[\s:：#=.是为はが]|number|no|nr|id|code|is|was)*+")
_BANKING = re.compile(r"(?i)ban[kcq]|sort ?code|routing|bsb|ifsc|swift|wire|deposit|agência|blz")
_MEASURED = re.compile(
    r"(?i) ?(?:[%€£$¥₹元円원]|(?:usd|eur|gbp|euros?|dollars|won|yen|kr|zł|руб|ms|bytes|times)\b)"
)
_DAY = r"[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d|(?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d"
_DATE_OR_AMOUNT = re.compile(
    rf"(?:{_DAY})(?![-./]?\d)|\d+\.\d\d?$|(?:19|20)\d\d ?- ?(?:19|20)\d\d$"
    r"|\d\d?\.[0-5]\d ?- ?\d\d?\.[0-5]\d$"
)

NUMBER = re.compile(
    r"(?<![0-9A-Za-z_+$€£¥₹])(?<![0-9A-Za-z][-/])(?<![0-9][.,:])"
    r"(?:[A-Z]{1,6}-?|\+|\((?=\d{1,5}\)))?"
    r"\d(?:[\dA-Z]|(?:[-./ \u00a0\u2011\u2013\uff0d]| [-/] |\)[ -]?| ?\((?=\d{1,5}\)))(?=\d))++"
    r"(?:-[A-Z](?![A-Za-z]))?+(?!(?!x\d)[a-z_]|[,:]\d\d?\b|-[A-Za-z]*\d)"
)
"""Digits in groups, with the capitals that an id number may have."""


@cache
def _cue_pattern() -> re.Pattern[str]:
    groups = (
        f"(?P<{cue}>(?<!{_LETTER})(?:{words})(?!{_LETTER})|{unspaced})"
        for cue, (words, unspaced) in _CUES.items()
    )
    return re.compile("|".join(groups))


def _last_cue(text: str, start: int) -> tuple[str, str]:
    """The cue before a place, and what stands between them."""
    before = _ENDS_A_CUE.split(text[max(0, start - _REACH) : start])[-1]
    before = before.lower().replace("\u2019", "'")
    cue, end = "", 0
    for found in _cue_pattern().finditer(before) if before else ():
        # "passport ID" is a passport, and "my phone at home" a phone.
        is_weaker = found.lastgroup == CONTACT or (found[0] == "id" and cue == ID)
        if not (is_weaker and cue in (ID, PHONE)):
            cue, end = found.lastgroup or "", found.end()
    return cue, before[end:]


def names_a_thing(text: str, start: int) -> bool:
    """Whether a label such as "order no." stands right before, which outweighs any shape."""
    cue, between = _last_cue(text, start)
    return cue == THING and bool(_ONLY_A_LABEL.fullmatch(between))


@lru_cache(maxsize=1)  # three kinds ask in turn
def cued_numbers(text: str) -> list[tuple[Span, str]]:
    """Each long number that is no date or amount, with its cue or ""."""
    cue, done, numbers = "", 0, []
    for number in NUMBER.finditer(text):
        start, end = number.span()
        if not 6 <= end - start <= 40 or len(digits_of(number[0])) < 4 + 2 * number[0].isdigit():
            continue
        if _DATE_OR_AMOUNT.match(number[0]) or _MEASURED.match(text, end):
            continue
        if not (cue and _LISTED.fullmatch(text, done, start)):
            cue, between = _last_cue(text, start)
            if len(_WORD.findall(between)) > _MOST_WORDS_BETWEEN:
                cue = ""
            elif cue == _ANY_ACCOUNT:
                is_banking = _BANKING.search(text, max(0, start - _REACH), end + _REACH)
                cue = ACCOUNT if is_banking else ""
        done = end
        numbers.append(((start, end), cue))
    return numbers
