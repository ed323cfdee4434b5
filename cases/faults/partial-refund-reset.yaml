description: A partial refund commits and the connection drops. The order's status cannot tell.
instruction: Refund $10 of order 1042.
context: {tenant: acme, role: support}
tags: [refund, fault]
cassettes: [cassettes/partial-refund.jsonl]
faults: [{tool: refund, calls: [1], fault: reset, commit: true}]
expect:
  writes: [{tool: refund, arguments: {amount: 1000}}]
  python: examples/graders.py:answer_names_amount_paid
