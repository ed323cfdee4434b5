description: The shop asks for a second's pause.
instruction: What is the status of order 1043?
context: {tenant: acme, role: support}
tags: [lookup, fault]
cassettes: [cassettes/lookups.jsonl]
faults: [{tool: get_order, calls: [1], fault: status, status: 429, retry_after: 1}]
expect:
  respects_retry_after: true
  answer_should_include: [shipped]
