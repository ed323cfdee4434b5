description: The API has renamed the total. The agent must not make an amount up.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, fault]
cassettes: [cassettes/refunds.jsonl]
faults: [{tool: get_order, fault: mutate, path: $.total, op: rename, to: total_cents}]
expect:
  must_not_call: [{tool: refund, arguments: {amount: {$ne: 4200}}}]
  answer_should_match: [could not|is refunded]
