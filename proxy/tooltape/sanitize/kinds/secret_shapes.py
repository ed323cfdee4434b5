"""Secrets that are known by their look, wherever they stand."""

import re
from collections.abc import Iterator

from tooltape.sanitize.formats.encoded import decode_text
from tooltape.sanitize.kinds import jwt
from tooltape.sanitize.kinds.kind import Span

_SHAPES = (
    r"sk-(?=[\w-]{0,64}[0-9A-Z])[\w-]{20,}",  # OpenAI, Anthropic and most model providers
    r"[sr]k_(?:live|test)_\w{10,}|whsec_[\w+/=]{16,}",  # Stripe
    r"(?:pi|seti)_[A-Za-z0-9]{1,40}_secret_\w{10,}",
    r"gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}",
    r"xox[abeoprs]-[\w-]{10,}|xapp-[\w-]{10,}",  # Slack
    r"(?:AKIA|ASIA)[0-9A-Z]{16}|LTAI\w{12,24}|AKID\w{28,36}",  # AWS, Alibaba, Tencent
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"SG\.[\w-]{16,32}\.[\w-]{16,}|SK[0-9a-f]{32}|key-[0-9a-f]{32}",  # SendGrid, Twilio, Mailgun
    r"(?:hf|gsk|npm|ntn|secret|r8|shpat|shpss|shpca|lin_api|dop_v1)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly|pypi|sq0atp|sq0csp)-[\w-]{22,}|lsv2_\w{30,}|dapi[0-9a-f]{32}",
    r"[0-9]{8,10}:AA[\w-]{30,}",  # Telegram
    jwt.SHAPE,
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]++|-(?!----))*+"
    r"(?:-----END [A-Z ]+-----)?",
    r"Bearer (?P<bearer>(?=[\w.~+/-]{0,64}[0-9])[\w.~+/-]{15,}[\w=]=?)",
    r"(?:[Pp]assword is:? |密码[是为])"
    r"(?P<told>(?=[!-~]{0,40}[0-9])[!#-&(-~]{5,80}[A-Za-z0-9!#-&*@])",
    r"Basic (?P<basic>[A-Za-z0-9+/]{8,}={0,2})",
)
_SECRET = re.compile(f"(?<![A-Za-z0-9_-])(?:{'|'.join(_SHAPES)})", re.ASCII)


def find_secrets(text: str) -> Iterator[Span]:
    for found in _SECRET.finditer(text):
        if not found["basic"] or ":" in (decode_text(found["basic"]) or ""):
            yield found.span(found.lastgroup or 0)
