"""The wrapped command: sends the requests on stdin in order, and prints the answers. All JSON."""

import json
import sys

import httpx

if __name__ == "__main__":
    with httpx.Client(timeout=60) as client:
        responses = [client.request(**request) for request in json.load(sys.stdin)]
    json.dump([[response.status_code, response.text] for response in responses], sys.stdout)
