"""The agent in an eval: it does what the run of this case and trial did, and says what it said."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

if __name__ == "__main__":
    name = f"{os.environ['TOOLTAPE_CASE']}-trial-{os.environ['TOOLTAPE_TRIAL']}.json"
    play = json.loads(Path(sys.argv[1], name).read_bytes())
    for request in play["requests"]:
        body = json.dumps(request["json"]).encode() if request.get("json") else None
        headers = {"Content-Type": "application/json"} if body else {}
        sent = Request(request["url"], body, headers, method=request["method"])
        with suppress(HTTPError), urlopen(sent, timeout=60) as response:  # some calls were refused
            response.read()
    print(*play["said"], sep="\n")
