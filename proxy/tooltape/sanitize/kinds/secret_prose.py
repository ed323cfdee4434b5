"""Secrets that a sentence gives away: a label, perhaps a verb, and a value that fits the label.

my password is hunter2      cvv 741      验证码883920      we texted you, the code is 482913
password reset failed       PIN pad      the password is incorrect      the error code is 50012
"""

import re
from collections.abc import Iterator

from tooltape.sanitize.kinds.secret_blocks import PASSWORD_WORDS

_PASSWORD = rf"pass(?:word|phrase|wd)|pwd?|{PASSWORD_WORDS}|密码|口令"
_KEY = r"(?:api|secret|access|license|licence)[ -](?:key|token)|client secret|token|密钥"
_CODE = (
    r"cvv2?|cvc2?|csc|cvn|pin(?:[ -]?(?:code|number))?|otp|passcode|tan|пин(?:-код)?"
    r"|(?:security|verification|one[ -]time|2fa|mfa|sms|login|sign[ -]in|auth(?:entication)?|access"
    r"|door|gate|lockbox|alarm|backup|recovery|[46][ -]digit) (?:pass)?code"
    r"|c[oó]digo de (?:verifica\w{3,4}|seguri?\w{3,4}|acces?so)"
    r"|code de (?:v[ée]rification|s[ée]curit[ée])"
    r"|cryptogramme|(?:best[äa]tigungs|sicherheits|verifizierungs|verificatie)code|prüfnummer"
    r"|codice di (?:verifica|sicurezza)|doğrulama kodu|код (?:подтверждения|из смс)"
    r"|[验校]证码|校验码|驗證碼|安全码|动态码|取件码|認証コード|確認コード|인증 ?번호"
)
_LETTER = "A-Za-z\u00c0-\u024f\u0400-\u04ff"
_LABEL = re.compile(
    rf"(?<![{_LETTER}0-9_.$/-])(?:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|(?P<code>{_CODE})"
    rf"|(?P<any_code>code|c[oó]digo|codice|kod|код))(?![{_LETTER}_])",
    re.IGNORECASE,
)
_VERB = (
    r"is|was|['’]s|ist|lautet|war|es|era|est|c['’]est|é|è|är|er|to|jest|adalah|là|это"
    r"|是|为|為|改成了?|改为|は|[는은]"
)
_LINK = re.compile(
    r"(?: (?:for|of|on|from|to|i|you|we|they|that|für|de|del|do|da|du|pour|que|voor)"
    r"(?: [\w@.'-]{1,30}){1,4}?"
    r"(?= (?:is|was|ist|es|est|é|è)\b|:))?"
    rf"(?P<verb> ?(?:(?:has been |was )?(?:changed|set|reset) to|(?:should|might|must|used to) be"
    rf"|{_VERB})"
    rf"(?!(?<=[{_LETTER}])[{_LETTER}])"
    r"(?: (?:now|still|just))?)?(?P<sign> ?[:：=#—](?![=>])| -(?= ))? {0,2}"
    r"(?P<quote>[\"'`“«「*]{0,2})",
    re.IGNORECASE,
)
_WORD = re.compile(r"[!#-&(-+\--:=?-_a-~\u00c0-\u024f]{4,128}")
_QUOTED_PHRASE = re.compile(r"""(?<=["'“«「])\w{2,30}(?: \w{1,30}){1,7}(?=["'”»」])""")
_DIGITS = re.compile(r"(?:[0-9]{3}[ -][0-9]{3}|[0-9]{3,8})(?![0-9A-Za-z_%]|[-/.,:][0-9])")
_A_COUNT = re.compile(
    r" ?(?:times|char|digit|attempt|error|item|unit|request|edition|version|sec|min|day"
    r"|ms\b|次|位|元)",
    re.IGNORECASE,
)
_NO_PASSWORD = re.compile(
    r"[\d:./-]*[:./-]\d+\w{0,3}|\d{1,3}[+-]?[a-z-]*|(sha|md|aes|argon|pbkdf|base|utf|oauth|v)-?\d+\w{0,2}"
    r"|[A-Z]{2,6}-\d+|.*://.*|[A-Za-z_.]+[(\[].*|[${%<].*[}>s]|\$[A-Z_]+",
    re.IGNORECASE,
)
_ALGORITHM = re.compile(
    r"(?:(?:AES-?(?:128|192|256)(?:-(?:GCM|CBC|CTR))?|RSA-?(?:2048|3072|4096)|PBKDF2|HMAC|MD5"
    r"|Argon2(?:id)?|SHA-?(?:1|256|384|512))(?:-|$))+(?:encrypted|hashed)?"
)
_A_STATE = re.compile(
    r"\w+(ed|ing|ly|ble|ful|ive|ary|ory|ous|less|ent|ect|al|id|ten)|wrong|right|correct|empty|blank"
    r"|null|none|weak|strong|short|long|fine|good|okay|safe|(in)?secure|secret|private|same|lost"
    r"|gone|unknown|hidden|stolen|broken|below|above|here|there|reset|ready|simple|easy|hard|complex"
    r"|unique|random|what|that|this|mine|yours|true|false|unset|case|known|shown|kept|down|done|plaintext"
)
_SENT_A_CODE = re.compile(
    r"\botp\b|\b2fa\b|\bmfa\b|\bsms\b|\btext(ed| message)|verif|one[ -]time|two[ -](factor|step)"
    r"|authenticat|(log|sign)[ -]?in|digit|not share|смс",
    re.IGNORECASE,
)
_OTHER_CODE = re.compile(
    r"(error|status|zip|postal|post|area|promo|coupon|discount|product|item|exit|response|sort|bank"
    r"|country|tracking|booking|reference|reason|source|order|http|qr|bar) $",
    re.IGNORECASE,
)
_IS_YOUR_CODE = re.compile(
    rf"(?<![\w.#-])(?<!\d )([0-9]{{4,8}}) is your (?:\w{{1,20}} ){{0,2}}(?:{_CODE}|code)\b",
    re.IGNORECASE,
)
_REACH = 120


def find_told_secrets(text: str) -> Iterator[tuple[int, int, int]]:
    """Where the label starts, and where its secret starts and ends."""
    if " " not in text and text.isascii():  # an id or a status
        return
    if " is your " in text:
        yield from ((found.start(), *found.span(1)) for found in _IS_YOUR_CODE.finditer(text))
    for label in _LABEL.finditer(text):
        link = _LINK.match(text, label.end())
        if not link:
            continue
        if label["password"] or label["key"]:
            end = _end_of_word(text, link, is_key=bool(label["key"]))
        else:
            end = _end_of_code(text, label, link)
        if end:
            yield label.start(), link.end(), end


def is_an_algorithm(word: str) -> bool:
    """As in "the password is AES-256 encrypted"."""
    return len(word) < 40 and bool(_ALGORITHM.fullmatch(word))


def _end_of_code(text: str, label: re.Match[str], link: re.Match[str]) -> int | None:
    code = _DIGITS.match(text, link.end())
    if not code or _A_COUNT.match(text, code.end()):
        return None
    name, start = label[0].lower(), label.start()
    if len(code[0]) == 3 and not name.startswith(("c", "security", "sicher", "prüf", "安全")):
        return None
    if (name == "tan" and label[0] != "TAN") or (label[0] == "Pin" and link[0] == " "):
        return None
    if name.startswith("pin") and len(code[0]) == 6 and "code" in name:  # India's postcode
        return None
    if label["any_code"]:
        around = text[max(0, start - _REACH) : code.end() + _REACH]
        is_other = len(code[0]) == 3 or _OTHER_CODE.search(text[max(0, start - 12) : start])
        if is_other or not _SENT_A_CODE.search(around):
            return None
    return code.end()


def _end_of_word(text: str, link: re.Match[str], *, is_key: bool) -> int | None:
    found = _WORD.match(text, link.end())
    if not found or (link["sign"] or "").endswith("="):  # see `labelled`
        return None
    if link["verb"] and link["quote"] and (phrase := _QUOTED_PHRASE.match(text, link.end())):
        return None if is_key or _A_STATE.fullmatch(phrase[0].split()[-1]) else phrase.end()
    word = found[0].rstrip(".:?)]*" if link["quote"] != "" else ".:?)]")
    end = link.end() + len(word)
    if len(word) < 4 or _NO_PASSWORD.fullmatch(word) or _A_COUNT.match(text, end):
        return None
    has_digit, has_letter = any(map(str.isdigit, word)), any(map(str.isalpha, word))
    if is_key:
        is_told = link["verb"] or " " in text[link.start() - 6 : link.start()].strip()
        return end if is_told and len(word) >= 16 and has_digit and has_letter else None
    if not (link["verb"] or link["sign"]):
        is_chinese = not text[link.start() - 1].isascii()
        fits = has_digit and len(word) >= 6 and (has_letter or is_chinese or word.isdigit())
        return end if fits and (is_chinese or text[link.start()] == " ") else None
    if re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+", word) and not link["verb"]:  # source code
        return None
    if has_digit or re.search(r"[!#$%&*@^+].|[a-z][A-Z].*[a-z][A-Z]", word):
        return end
    if not link["verb"] or not word.isalpha() or _A_STATE.fullmatch(word.lower()):
        return None
    # A plain word counts where nothing else can be meant.
    ends_clause = text[end : end + 1] in ("", ".", ",", "\n")
    is_english = link["verb"].strip().lower() == "is"
    return end if link["quote"] or (is_english and ends_clause and len(word) >= 6) else None
