"""Serve the example shop, as REST and at /mcp, until Ctrl-C. SHOP_TOKEN is the bearer token."""

import argparse
import os
import signal
from contextlib import suppress
from pathlib import Path

from examples.shop.api import create_app
from examples.shop.mcp_api import create_server, mount
from examples.shop.server import PORT, serving
from examples.shop.store import Store

parser = argparse.ArgumentParser(prog="python -m examples.shop", description=__doc__)
parser.add_argument("--port", type=int, default=PORT)
parser.add_argument("--ca", type=Path, default=Path("runs/shop-ca.pem"), help="written at start")
parser.add_argument(
    "--late-refund", type=float, default=0, metavar="SECONDS", help="delay the first one's answer"
)
options = parser.parse_args()
if not (token := os.environ.get("SHOP_TOKEN")):
    parser.error("set SHOP_TOKEN to any text, for the shop and for the agent")

store = Store()
app = create_app(store, token, options.late_refund)
mount(app, create_server(store), token)
with suppress(KeyboardInterrupt), serving(app, options.ca, options.port) as origin:
    print(f"shop: open at {origin}; clients must trust {options.ca}", flush=True)
    signal.pause()
