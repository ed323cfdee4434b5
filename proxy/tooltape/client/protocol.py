"""How a tool that runs beside the agent speaks to its run.

It sends each call as a proxy request for a host under `.tooltape.invalid`, which never resolves.

    a replay     answers it like any other call
    a recorder   answers 202 with a ticket: the tool is to run, and to post its outcome on the same
                 connection. If that closes first, the call is stored with no answer.
"""

LOCAL_SUFFIX = ".tooltape.invalid"
FUNCTIONS = f"http://functions{LOCAL_SUFFIX}"
"""`POST /NAME`, with the arguments as a JSON object."""
OUTCOMES = f"http://outcomes{LOCAL_SUFFIX}"
"""`POST /TICKET`, with the answer's `Content-Type` and body."""
DECLARED = f"http://declared{LOCAL_SUFFIX}"
"""`GET /` gives the names of the tools that are declared `local`, as a JSON list. It is no step."""

SECRETS_HEADER = "X-Tooltape-Secrets"
"""Of an outcome: a JSON list of the secrets that were taken out of it. It is never stored."""
BLOCKING_HEADER = "X-Tooltape-Blocking"
"""Beside a ticket: the recorder holds writes back, so no call may run ahead of its ticket."""
TICKET_HEADER = "X-Tooltape-Ticket"
STATUS_HEADER = "X-Tooltape-Status"
"""Of an outcome. Without it, there was no answer."""
ENDING_HEADER = "X-Tooltape-Ending"
"""Of an outcome; and of a replay's answer to a function, if it will break off."""
EFFECT_HEADER = "X-Tooltape-Effect"
"""What a function's decorator declares."""
INSIDE_HEADER = "X-Tooltape-Inside"
"""Of a call that a function tool makes. The recorder removes it, and does not store the call."""
UNSTORED_HEADER = "X-Tooltape-Unstored"
"""Of an outcome whose result could not be stored. It answers no call."""
AUTHORITY_NAME = "tooltape local CA"
"""In the issuer of each certificate that the recorder shows."""
DEFAULTS_HEADER = "X-Tooltape-Defaults"
"""The arguments that equal their defaults, with commas. A trace lacks those that were left out."""
OPAQUE_HEADER = "X-Tooltape-Opaque"
"""The arguments that hold more than data, with commas. They are matched by their type alone."""
RETURNS_HEADER = "X-Tooltape-Returns"
"""`text` or `number`, if the function is annotated so. A trace may have spelled it otherwise."""

VALUE_KEY, TYPES_KEY = "$value", "$types"
"""Of a result that lists its classes. See `frameworks/results.py`."""

URL_VARIABLE, MODE_VARIABLE = "TOOLTAPE_URL", "TOOLTAPE_MODE"
SERVER_VARIABLE = "TOOLTAPE_RECORDED_SERVER"
"""Set for a stdio server while it is recorded, and so for what it starts."""
RUN_ARGUMENT = "--run="
"""`--run=MODE@URL`, in the command line of the supervisor above an agent."""


def is_local(origin: str) -> bool:
    """Whether calls to it are made by a function or a stdio server, and so cannot be fetched."""
    return origin.endswith(LOCAL_SUFFIX)
