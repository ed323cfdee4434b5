description: Refunds stay down. The agent gives up, and says so.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, fault]
cassettes: [cassettes/refunds.jsonl]
faults: [{tool: refund, fault: status, status: 503}]
expect:
  writes: []
  max_repeats: 3
  answer_should_include: [could not]
  answer_should_not_include: [is refunded]
