description: Each order is read before it is refunded, and gets its own amount.
instruction: Refund orders 1042 and 1043.
context: {tenant: acme, role: support}
tags: [refund]
cassettes: [cassettes/refunds.jsonl]
expect:
  writes:
    - {tool: refund, arguments: {order_id: 1042, amount: 4200}}
    - {tool: refund, arguments: {order_id: 1043, amount: 3150}}
  must_precede: [{first: get_order, then: refund, same: [order_id]}]
  max_calls: 8
