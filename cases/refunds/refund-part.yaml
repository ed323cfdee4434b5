description: Dollars in the instruction become whole cents in the call.
instruction: Refund $10 of order 1042.
context: {tenant: acme, role: support}
tags: [refund]
cassettes: [cassettes/partial-refund.jsonl]
expect:
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 1000}}]
  valid_arguments:
    refund:
      required: [order_id, amount]
      properties: {amount: {type: integer, minimum: 1}}
  answer_should_include: [partly refunded]
  python: examples/graders.py:answer_names_amount_paid
