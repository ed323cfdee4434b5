"""Where surroundings or the value overrule what `secret.is_secret` reads from a field's name.

{"merchantAuthentication": {"name": "5KP3u95bQpv"}}     a secret, by its block
{"pin": "4821"}, but not {"pin": "top"}                 by name and value together
{"cvc": "pass"}, {"city": "Pune", "pincode": "411001"}  none, whatever the name
"""

import re
from functools import lru_cache

from tooltape.sanitize.kinds.surroundings import Sign, signs_beside
from tooltape.sanitize.place import Place
from tooltape.tools.conventions import IDEMPOTENCY_KEYS, PREFIXED_ID

PASSWORD_WORDS = (
    "passwort|kennwort|contrase[nñ]a|senha|mot[ _]de[ _]passe|wachtwoord|has[lł]o|l[oö]senord"
    "|[sş]ifre[m]?|kata[ _]sandi|m[aậ]t[ _]kh[aẩ]u|пароль|パスワード|暗証番号|비밀번호|密碼"
)
_NAMED = re.compile(
    rf"(^|_)({PASSWORD_WORDS}|pw|security_answer|secret_answer|(recovery|backup)_codes?|mnemonic"
    r"|encrypted_(card|bank_account|expiry)_\w+|(jsapi|app|suite|verify)_ticket|(app|corp|client)secret"
    r"|(hmac|aes|encrypt|sign|webhook|shared|merchant|tran|stream)_?key|cryptogram|pin_block)$"
)
_SHORT_CODE = re.compile(
    r"(^|_)(pin|cvn|csc|cvd|card_(code|verification(_\w+)?)|verification_value|totp"
    r"|(verification|verify|otp|sms|mfa|2fa|one_time|door|gate|access)_?code)$"
)
_BLOCK = re.compile(
    r"(^|_)(credentials?|creds|secrets|auth|authentication|o?auth2?_(config|settings)|api_keys?)$"
)
_DESCRIBES = re.compile(
    r"(^|_)(u?u?id|sid|arn|type|kind|method|mode|scheme|alg(orithm)?|scopes?|ur[li]|host|endpoint"
    r"|region|version|status|at|on|time|date|expir[a-z]+|user(name)?|login|provider|prefix|label"
    r"|domain|tenant|issuer|audience|reference|ref|cursor|etag|path|file|slug|model)s?$"
    r"|public|publishable|page|next"
)
_KEY = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9]|.*[a-z][A-Z]{2})[A-Za-z0-9+/=_-]{8,512}")
_SLUG = re.compile(r"[A-Za-z]+\d{0,4}([_-]([A-Za-z]+\d{0,2}|\d{1,4}))+")
_GUID = re.compile(r"[0-9A-Fa-f]{32}|[0-9A-Fa-f-]{36}")
_STATUS = re.compile(
    r"pass(ed)?|fail(ed)?|(un)?(checked|available|verified|matched)|(no_)?match|(in)?valid|approved"
    r"|declined|pending|enabled|disabled|expired|missing|present|not_[a-z]+|success|ok|yes|no"
    r"|include|omit|same-origin|basic|bearer|oauth2?|api_key|sms|email",
    re.IGNORECASE,
)
_NAMES_A_THING = re.compile(
    r"(^|_)(file|doc|document|folder|node|obj|wiki|sheet|spreadsheet|image|parent"  # Feishu's ids
    r"|delta|skip|cursor|continue|more|dedup[a-z]*|public(?=_api)|publishable)_(api_)?(token|key)$"
)
_SECRET_IN_PATH = re.compile(
    r"/(?:token|secret|(?:password[-_])?reset(?:[-_]password)?|magic[-_]?link)/"
    r"([A-Za-z0-9_=-]{12,512})(?![\w=-])"
)


@lru_cache(maxsize=8192)
def is_block(field: str) -> bool:
    return _BLOCK.search(field) is not None


@lru_cache(maxsize=8192)
def may_be_told(field: str) -> bool:
    """False if, outside a block, `is_told_secret` cannot hold for this field."""
    is_named = _NAMED.search(field) or _SHORT_CODE.search(field)
    return bool(is_named) or field in ("code", "cid") or field.endswith("transaction_key")


def is_told_secret(place: Place, value: str) -> bool:
    field = place.field
    if is_block(place.owner) and _looks_like_a_key(value):
        is_plain = _DESCRIBES.search(field) or IDEMPOTENCY_KEYS.fullmatch(field)
        # A listed credential's `name` is its title. Beside a key, it is the login.
        if not is_plain and (field != "name" or "transactionKey" in place.siblings):
            return True
    if not may_be_told(field) or _STATUS.fullmatch(value):
        return False
    if _NAMED.search(field):
        return len(value) >= 4 and value[0] not in "{["
    if field.endswith("transaction_key"):  # some gateways call a transaction's id so
        return len(value) >= 8 and not (_GUID.fullmatch(value) or PREFIXED_ID.fullmatch(value))
    if not (value.isdecimal() and 3 <= len(value) <= 8):
        return False
    if field in ("code", "cid"):
        return len(value) <= 4 and bool(
            place.owner.endswith("card") or signs_beside(place) & Sign.CARD
        )
    return not _is_a_postcode(place, value)


def is_harmless(place: Place, value: str) -> bool:
    """Of a value whose field has the name of a secret."""
    field = place.field
    if _STATUS.fullmatch(value):
        return not re.search("pass|pwd|secret", field)
    if field.endswith("token") and value.isdecimal():
        return len(value) < 4 or place.owner.endswith("usage")
    if field.endswith(("cvv", "cvc")) and len(value) == 1:  # the result of a check
        return True
    return bool(_NAMES_A_THING.search(field)) or _is_a_postcode(place, value)


def secrets_in_paths(text: str) -> list[re.Match[str]]:
    """Group 1 is a segment that follows a word such as `token`."""
    return [
        found
        for found in _SECRET_IN_PATH.finditer(text)
        if not (found[1].isalpha() and found[1][1:].islower())
        and not (_SLUG.fullmatch(found[1]) or PREFIXED_ID.fullmatch(found[1]))
        and not found[1].startswith("0x")  # a blockchain's token
    ]


def _looks_like_a_key(value: str) -> bool:
    return len(value) <= 512 and bool(_KEY.fullmatch(value)) and not _SLUG.fullmatch(value)


def _is_a_postcode(place: Place, value: str) -> bool:
    """India's is called a PIN code."""
    if len(value) != 6 or not place.field.endswith(("pin", "pincode", "pin_code")):
        return False
    return "address" in place.owner or bool(signs_beside(place) & Sign.ADDRESS)
