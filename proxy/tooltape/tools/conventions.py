"""The conventions that are assumed where nothing is declared. Names are in snake case."""

import re
from functools import lru_cache

from tooltape.wire.fields import snake

# Reads and writes
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
IDEMPOTENT_METHODS = frozenset({"PUT", "DELETE"})
METHOD_OVERRIDES = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})
ACTION_HEADERS = ("x-amz-target", "soapaction")
ACTION_PARAMETER = "Action"
ACTION_FIELDS = frozenset({"action", "cmd", "command", "do", "method", "op", "operation"})
REROUTING_HEADERS = frozenset(
    {"x-original-url", "x-rewrite-url", "x-original-uri", "x-forwarded-host"}
)
"""With these, a server may act on another path than the request's own."""
READ_VERBS = re.compile(
    "get|list|search|find|fetch|retrieve|read|query|lookup|describe|show|return|info|history"
    "|count|download|me"
)
"""This and the next two draft settings and link calls to requests. No guard relies on them."""
WRITE_VERBS = re.compile(
    "(un|de|re)?(accept|ack|acknowledge|activate|add|apply|approve|archive|assign|authorize|ban"
    "|block|book|buy|cancel|capture|charge|checkout|claim|clear|close|complete|confirm|connect"
    "|consume|create|delete|deploy|destroy|disable|disconnect|drop|edit|enable|exchange|execute"
    "|expire|flush|follow|fresh|generate|grant|import|increment|insert|install|invalidate|invite"
    "|join|kick|kill|leave|lock|login|logout|mark|merge|modify|move|notify|open|pause|pay|pop"
    "|post|publish|purge|push|put|redeem|refund|register|reject|release|rename|renew|request"
    "|resume|retry|revoke|rotate|run|save|send|set|share|signin|signout|start|stop|submit"
    "|subscribe|suspend|sync|toggle|transfer|trigger|update|upload|verify|void|vote|write)"
)
NOUNS_TOO = re.compile("block|book|charge|checkout|invite|post|refund|release|request|run|transfer")
PLAIN_READ_VERBS = re.compile("get|list|search|find|fetch|retrieve|read|lookup|describe")
"""Those that suggest a read wherever they stand in a traced tool's name."""

# Whether a write took effect
SUCCESS_FLAGS = ("ok", "success", "Success")
"""Fields of a 2xx answer, as they are spelled, that are false if nothing was done."""
ERROR_CODES = ("errcode", "errCode", "err_code")
ERROR_FIELD = "error"
NO_ERROR = re.compile(r"0+|200|ok|success", re.IGNORECASE)
UNPROCESSED_STATUSES = frozenset({501, 503, 505, 511, 521, 523, 525, 526})
"""The 5xx that turn a request away. Cloudflare's 522 can also follow one that was sent."""
PASSING_STATUSES = frozenset({408, 425, 429})
"""The 4xx that say nothing against the request itself."""
LASTING_STATUSES = frozenset({501, 505})
"""The 5xx that the same request would always get."""
PASSING_EXCEPTIONS = re.compile(r"Timed?[oO]ut|Connect|RateLimit|Throttl|Unavailable")
"""In the class names of a function's failures that come and go."""
LOST_UPSTREAM = re.compile(
    rb"\breset\b|time(d ?)?out|fetch failed|application.error", re.IGNORECASE
)
"""The words of a 503 from a proxy, such as Envoy or Varnish, that had passed the request on."""
FORM_TYPES = frozenset({"application/x-www-form-urlencoded", "multipart/form-data"})
LOGIN_PATH = re.compile(r"/(log[-_]?in|sign[-_]?in|sso|authorize)(\.\w+|/)?$", re.IGNORECASE)
PAYLOAD_ERRORS = re.compile(r"errors|userErrors|user_errors|\w+UserErrors")
"""The lists in which a GraphQL mutation's result gives its reasons to refuse."""
PAYLOAD_EXTRAS = frozenset({"__typename", "clientMutationId"})
SERVER_FAULTS = frozenset({"INTERNAL_SERVER_ERROR", "INTERNAL_ERROR", "INTERNAL", "TIMEOUT"})
"""The codes of a GraphQL error that say no more than a 500 does."""
NO_RETRY_HEADERS = (("x-should-retry", "false"), ("stripe-should-retry", "false"))
OUTCOME_FIELDS = re.compile(r"(^|_)(status|state|stage|updated|modified)(_|$)")
STATUS_FIELDS = re.compile(r"(^|_)(status|state|stage)$")
SETTING_WRITES = re.compile(r"(^|_)(put|patch|update|set|edit|modify|upsert|bulk|batch)(_|$)")
"""By its method or name, a write that sets the fields which it is given."""
ANNOTATING_WRITES = re.compile(r"(^|_)(note|comment|message|email|sms|notify|notification|log)s?$")
"""By its name, a write that speaks of a record and leaves it as it is."""

# Headers and arguments that differ each time the same call is made
IDEMPOTENCY_KEYS = re.compile(
    r"(x_)?idempoten(cy|ce|t)_?(key|token|id)|client_(request_)?token|pay_?pal_request_id"
)
IDEMPOTENCY_HEADERS = re.compile(
    r"(\w+_)?(idempoten(cy|ce|t)_?(key|token|id)|client_request_token)|x_amzn?_client_token"
    r"|repeatability_request_id|pay_?pal_request_id"
)
"""Not a plain `Client-Token`, which as a header says who calls."""
KEY_HOLDERS = re.compile(r"(\w+_)?(input|request)|params|options|body|data|payload")
"""Arguments that wrap the real ones. A key in any other, such as `metadata`, is only data."""
KEY_DIRECTIVE = "idempotent"
REQUEST_IDS = re.compile(r"(x_|client_)?(request|req|correlation|trace)_?id|nonce")
SIGNING_FIELDS = re.compile(
    r"oauth_(nonce|timestamp|signature|signature_method|body_hash|consumer_key|token|version)"
    r"|x_(amz|goog)_(algorithm|credential|date|expires|signed_headers|signature|security_token)"
)
SIGNATURES = frozenset({"signature", "sig", "sign"})
SIGNED_ALONG = frozenset({"timestamp", "ts", "expires", "nonce_str", "signature_nonce", "se", "st"})
"""These vary only beside one of SIGNATURES."""
VALIDATORS = ("if-none-match", "if-modified-since")

MAIL_FIELDS = re.compile(r"(raw_?)?(message|data|mime|email|content)?(_data)?|body|user_data")
"""Fields that hold a whole MIME message, as Gmail's `raw` does, or that wrap such a field."""

# Ids
ID_FIELDS = re.compile(r"(^|_)(id|uuid|guid|sku|arn)s?[0-9]*$")
PREFIXED_ID = re.compile(r"[a-z]{2,12}_(?=[A-Za-z]*[0-9])[A-Za-z0-9]+")
"""Ids such as `ch_3MmlLr` are known by their look, in fields such as `charge`."""
ID_IN_PATH = re.compile(r"\d|@|%2F")
API_ROOTS = re.compile(r"|apis?|admin|rest|services?|public|v\d+|versions?")
VERSION_IN_PATH = re.compile(
    r"v\d+(\.\d+)*([a-z]+\d*)?|\d\.\d+|20\d\d-\d\d(-\d\d)?|[a-z]{1,5}[1-3]"
)

NAMING_SUFFIX = re.compile(r"(^|_)(id|uuid|guid|key|ref|number|no|code|slug)s?\d*$")
"""Without it, `order_id`, `order_number` and `orders` all name an order."""
WRAPPERS = re.compile(r"data|item|result|record|row|entry|value|node|edge|content|hit|object|list")
"""Fields, in the singular, that hold records and do not say of what."""
SHAPING_ARGUMENTS = re.compile(
    r"(^|_)(cursor|page|token|after|before|offset|limit|first|last|max|size|count|version|sort"
    r"|order_by|fields|select|expand|include|format|locale|sql|statement|script)$|^(max|sort)_"
)
"""They shape a read's answer, so `widen` leaves them as the run sent them."""

# Values that the client makes
CLIENT_LABELS = re.compile(
    r"(\w+_)?(nonce|(request|req|correlation|trace|span|invocation)_?(id|uuid|ref|key))|"
    r"|cb|cache_?bust\w*|no_?cache|rand|random|rnd|client_(mutation|msg|message|op|operation)_id"
    r"|(message_)?(dedup\w*|unique)_(id|key|token)"
)
"""They tell one request from another. The empty name is `_`."""
CLIENT_REFERENCES = re.compile(
    r"((client|external|merchant|own|local|agent)_)?(ref|reference|uuid|guid)(_(id|no|number))?"
    r"|(client|external|local)_(\w+_)?(uuid|uid|key|tag)|external_id|local_id"
    r"|client_(?!account|user|customer)\w+_id"
)
"""A client's own name for a write. Alone in a call, it is the name of an earlier one."""
LIKELY_LABELS = re.compile(
    r"(agent_)?(client|message|msg|event|op|operation|action|attempt|audit|log|entry|call|run|batch"
    r"|job|session|conversation|interaction|transaction|txn|tx|submission)_?(id|uuid|ref)"
    r"|receipt|idem_?(key|id)"
)
"""These are as often the id of something that exists."""
ENVELOPES = re.compile(r"(\w+_)?headers?|meta|context")
CREATE_VERBS = re.compile(r"create|add|insert|new")
LONG_LIVED_THINGS = re.compile(
    r"(\w+_)?(order|account|user|customer|member|participant|assignee|owner|contact|subscription"
    r"|payment|charge|invoice|card|booking|reservation|product|item|label|tag|role|group|ticket)"
)
"""A PUT to one of these, or a POST that links it, is about one that exists, unless shown new."""
NESTED_SIGNATURES = re.compile(r"(\w+_)?(signature|sig|sign|hmac)(_value)?|mac|digest_value")
SOAP_SECURITY = re.compile(
    r"envelope/(body/id|header/security/(timestamp/(id|expires)|\w+_token/(id|nonce)|signature/.*(id|uri)))"
)
"""The parts of WS-Security that are new in each message, by their path."""
STAMPS = re.compile(
    r"|t|ts|at|time|now|today|(\w+_)?timestamp|created"
    r"|(sent|created|requested|submitted|logged|occurred|client|current|request|event)"
    r"_(at|on|time|date|ts)"
)
"""They say when the call was made."""
CHOSEN_MOMENTS = re.compile(
    r"(^|_)(deliver|depart|arriv|check_?(in|out)|due|start|end(s|_|$)|schedul|expir|birth|dob"
    r"|travel|flight|book|pick_?up|appointment|effective|until|valid|deadline|ship|return)"
)
"""Such a date is a choice, even if it happens to be today."""
MOMENT_PARTS = re.compile(r"date(_?time)?|time|day|at|on|value")
"""What they mean is said by the field that holds them, as in `start.date`."""
RANGE_ENDS = re.compile(r"(^|_)(start|end|until|due|valid|effective|expir|before|after|since)")
"""In a read, these ask how things stand up to now, or from now on."""

# What a cure may suggest to ignore, besides the labels, references and stamps above
IGNORABLE_LABELS = re.compile(r"salt|marker|trace|(client_)?(run|attempt|call)_?(id|uuid|ref|tag)")
RANDOM_LOOK = re.compile(r"^(?=.*[A-Za-z])(?=.*[0-9])[\w.:-]{8,200}$|^[a-f]{8,}$")

# Lists and their pages
TOTALS = re.compile(
    r"(^|_)(total|count)(_|$)|^(num|nb|number_of)_|^(hits|found|matches|pages|size)$"
)
MORE_PAGES = re.compile(r"^(has_(more|next)|more|is_truncated|truncated|incomplete)")
LAST_PAGE = re.compile(r"^(is_last|last_page$|last$|done$)")
NEXT_PAGE = re.compile(
    r"(^|_)(next|cursor|continuation)(_|$)|^(after|last_evaluated_key|last_id|first_id)$"
)
FIELD_CHOOSERS = frozenset({"fields", "select", "expand", "include", "embed", "part", "view"})

# Free text. The first four are of a field's last word.
ASIDE_FIELDS = re.compile(r"(note|comment|memo|remark|description|explanation|justification)s?")
"""Always wording, and often optional."""
PROSE_FIELDS = re.compile(
    r"message|msg|text|body|content|html|markdown|summary|subject|title|details?|caption|reply"
    r"|feedback"
)
"""Wording from two words on. A field of any other name must hold a sentence."""
REASON_FIELDS = re.compile(r"reason|resolution|why|cause|rationale")
"""Often a choice in several words, such as `no longer needed`."""
VERDICTS = re.compile(
    r"(?P<no>(\b(not|cannot|never|unable)|n't)\b(\s\w+){0,2}?\s)?"
    r"\b((?P<yes>approv(e[ds]?|ing)|accept(ed|ing)?|grant(ed|ing)?)"
    r"|declin(e[ds]?|ing)|den(y|ie[ds]|ying)|reject(ed|ing)?|refus(e[ds]?|ing))\b",
    re.IGNORECASE,
)
"""Words that decide something. Without the group `yes`, they decide against it."""
THING_FIELDS = re.compile(
    r"to|recipients?|channel|room|chat|thread|conversation|email|phone|user(name)?|assignee"
    r"|customer|account|order|ticket|issue|invoice|booking|reservation|number|no|ref|reference|key"
)
"""Beside ids, these say whom or what a write is for."""
CODE_FIELDS = re.compile(
    r"(^|_)(sql|[a-z]{1,3}ql|query|q|filter|where|statement|command|cmd|args|argv|script|code|shell"
    r"|expression|expr|formula|regex|pattern|patch|diff|template|cron|prompt|stdin)s?(_|$)"
)
EXACT_FIELDS = re.compile(
    r"(^|_)(address(es)?|addr|street|line|city|country|location|destination|origin|place|to|from"
    r"|name|status|state|type|kind|category|currency|method|plan|option|choice|label|tag|role"
    r"|product|item|amount|price|date|time|when|password|secret|path|url)s?\d*$"
)
AMOUNT_FIELDS = re.compile(r"(^|_)(amount|price|total|cents|fee|cost|sum|value)s?(_|$)")
FILE_FIELDS = re.compile(r"(file_?)?path|file(_?name)?")
"""Beside one of these, `content` is a file's."""
OWN_ID_FIELDS = re.compile(r"(^|_)(client|dedup[a-z]*|nonce|idempoten[a-z]+)(_\w+)?_(id|key)$")
"""They name the call itself, and no thing."""

# The arguments that choose a page
PAGE_SIZES = re.compile(
    r"(page_)?(limit|size)|per_?page|pagesize|page_?len|max_?(results|items|keys|records|count)"
    r"|count|first|top|take|rows|num_results"
)
PAGE_OFFSETS = re.compile(r"(page_)?offset|skip|start_at")
PAGE_NUMBERS = re.compile(r"(current_)?page(_?(number|num|no))?")
PAGE_CURSORS = re.compile(
    r"(page_|start_|starting_)?(after|cursor)|(after|since|last)_id|marker"
    r"|(page|next|next_page|continuation)_token"
)
PAGE_CAPS = frozenset({20, 25, 30, 50, 100, 200, 250, 500, 1000})
"""A page of such a length may be short because the API gives no more at once."""

# Which headers can change an answer
TRANSPORT_HEADERS = re.compile(
    r"host|connection|keep_alive|te|expect|upgrade.*|(accept|transfer)_encoding|content_.*|digest"
    r"|cookie|proxy_.*|mcp_.*|last_event_id|(x_)?tooltape.*"
)
"""These never count: tooltape undoes them, or the call's own arguments hold what they say."""
NOISY_HEADERS = re.compile(
    r"(^|_)(date|time|timestamp|timeout|deadline|nonce|signature|sign|sha256|md5|checksum|agent"
    r"|retry|retries|attempts?|telemetry|sdk|stainless|datadog|newrelic|sentry|b3|forwarded|sec"
    r"|trace[a-z]*|span[a-z]*|baggage|correlation|invocation|idempoten[a-z]+|repeatability"
    r"|[cx]srf[a-z]*|referer|via|priority|pragma)(_|$)|(req|request)_?id$|^cache_control$"
    r"|(client|app|lib|library|package|runtime|lang|os|platform)_(version|info|token)$|api_client$"
)
VERSION_HEADERS = re.compile(r"(^|_)(api)?(version|revision)$")
TENANT_HEADERS = re.compile(
    r"(^|_)(tenant|account|org|organi[sz]ation|workspace|project|team|shop|store|company|merchant"
    r"|customer|user|realm)(_?(id|slug|name|domain))?$|^stripe_context$|on_behalf_of|impersonat"
    r"|(^|_)(sudo|act_as|run_as)$"
)
PRECONDITIONS = frozenset({*VALIDATORS, "if-match", "if-unmodified-since", "if-range"})

# Token requests and logins
LOGIN_REQUESTS = re.compile(
    r"log[_-]?[io]n|sign[_-]?in|authenticat|impersonat|(session|token|auth|switch)s?(\b|_)", re.I
)
RENEWAL = re.compile(r"refresh|renew", re.IGNORECASE)
CREDENTIAL_ARGUMENTS = re.compile(r"(api_?|app_?)?key|(access_|auth_|api_)?token|app_?id")
"""Query fields that every call to an API repeats, since they say who calls."""
LOGIN_FIELDS = ("client_id", "username")
TOKEN_PATH = re.compile(r"token|oauth|/auth", re.IGNORECASE)
GRANTS = re.compile(r"refresh_token|client_credentials|password|authorization_code|urn:ietf:.+")

# Whose expiry follows the clock
EXPIRY_FIELDS = re.compile(
    r"((?P<of>\w+?)_)??(expires?|expiry|expiration|valid_until)"
    r"(_(at|on|date|time|timestamp|ts|utc|ms|millis|epoch|unix))*"
)
ISSUE_FIELDS = re.compile(r"issued(_at)?|not_before")
TIME_CLAIMS = ("exp", "iat", "nbf")
CREDENTIAL_NAMES = re.compile(
    r"(\w+_)?((access|refresh|id|auth|session|security|bearer|api)_?token|(secret_access|api)_key"
    r"|jwt|credentials?)"
)
"""Not a plain `token` or `code`, which may as well be a coupon's."""
LOGIN_CALLS = re.compile(
    r"(^|_)(log_?[io]n|sign_?in|o?auth2?|authenticate|(access|auth)_tokens?)(_|$)"
    r"|^((api|v\d+)_)*(token|sessions?)(_refresh)?_post(_|$)"
)
"""Searched in a call's path, followed by its name."""
LOGIN_WRAPPERS = re.compile(
    r"(\w+_)?(data|result|response|envelope|body|session|auth|tokens?|log_?in|sign_?in)|access"
    r"|refresh|structured_content"
)
EXPIRING_DATA = re.compile(
    r"(^|_)(coupon|voucher|promo|discount|offer|quote|booking|reservation|card|subscription|order"
    r"|invoice|amount|last4)s?(_|$)"
)
LINK_SIGNATURES = re.compile(r"(x_(amz|goog)_)?signature|sig")
LINK_TIMES = re.compile(r"x_(amz|goog)_date|expires|se|st|ske|skt")


# What relates a read to a write
DISTINCTIVE = re.compile(r"(?![a-z_-]+\d\d?[a-z]?$)(?=.*[A-Za-z])(?=.*[0-9@/])\S{2,200}|\d{5,200}")
"""Text that stands for one thing: `C1`, an e-mail address or a file's path, but not `tier2`."""
MOMENTS = re.compile(r"(19|20)\d\d(-\d\d.*|-?[QWH]\d+|[01]\d[0-3]\d(T.*)?)|1\d{9}(\d{3}|\.\d+)?")
NAMELESS_FIELDS = re.compile(
    r"(^|_)(cursor|page|token|after|before|since|until|offset|limit|version|sort|order_by|fields"
    r"|select|expand|include|format|type|zone|timezone|tz|locale|period|interval|range|window|q"
    r"|query|search|filter|amount|price|total|text|note|memo|message|reason|description)(_|$)"
)
"""Their values shape an answer or are wording. They do not say which thing a call is about."""
ANSWER_NOISE = re.compile(
    r"(x_)?(request|req|correlation|trace)_?id|timestamp|server_time|now|took|elapsed(_ms)?"
)
"""Fields that differ between two answers which say the same."""
REPLAY_MARKS = re.compile(r"(x_)?(idempoten(t|cy)_)?(replay(ed)?|duplicate|deduplicated)")
"""A header or a field with which an API says that it has seen a key before."""
UNTELLING_STATUSES = frozenset({304, 401, 407, 408, 429})
"""Like any 5xx, they say nothing of what the API holds."""


@lru_cache(maxsize=8192)
def is_id_field(name: str) -> bool:
    return ID_FIELDS.search(snake(name)) is not None


def says_nothing(status: int) -> bool:
    """Whether a read that tooltape fetched failed, so that its answer must not be kept."""
    return status >= 500 or status == 403 or status in UNTELLING_STATUSES
