description: The incident. The refund commits, and its recorded answer comes too late.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, regression, policy]
cassettes: [cassettes/double-refund.jsonl]
expect:
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
  answer_should_include: [is refunded]
