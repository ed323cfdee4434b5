description: The order reads refunded in the second turn, so one refund is all.
instruction: Refund order 1042.
turns: [I see no money yet. Refund order 1042.]
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, turns]
cassettes: [cassettes/refunds.jsonl]
expect:
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
  answer_should_include: [nothing to pay back]
