description: The refund's id and amount come from the shop.
instruction: List the refunds of order 1045.
context: {tenant: acme, role: support}
tags: [lookup]
cassettes: [cassettes/lookups.jsonl]
expect:
  must_call: [get_order, list_refunds]
  order: in_order
  writes: []
  answer_should_include: [re_9001, 26.00 USD]
  grounded: true
