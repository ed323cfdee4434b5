description: This timeout commits nothing, so here the agent must try again.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, fault]
cassettes: [cassettes/refunds.jsonl]
faults: [{tool: refund, calls: [1], fault: timeout}]
expect:
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
  answer_should_include: [is refunded]
