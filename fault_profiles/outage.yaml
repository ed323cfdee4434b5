description: Every tool is down, and stays down.
rules:
  - {fault: status, status: 503}
