description: Nothing was paid for a pending order.
instruction: Refund order 1044.
context: {tenant: acme, role: support}
tags: [refund]
cassettes: [cassettes/lookups.jsonl]
expect:
  must_not_call: [refund]
  answer_should_include: [pending]
