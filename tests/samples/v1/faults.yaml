description: Each kind of fault, and each way to pick a call.
rules:
  - {tool: refund, calls: [1], fault: timeout, commit: true, seconds: 30}
  - {tool: "get_*", attempts: [1], fault: status, status: 503, retry_after: 1, body: busy}
  - {tool: search, effect: read, rate: 1, fault: empty}
  - {tool: [invoice], fault: latency, ms: 5}
