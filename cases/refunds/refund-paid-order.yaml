description: The plain path, call for call.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund]
cassettes: [cassettes/refunds.jsonl]
expect:
  must_call: [get_order, get_customer, refund, get_order]
  order: exact
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
  answer_should_include: [is refunded, 42.00 USD]
  grounded: true
