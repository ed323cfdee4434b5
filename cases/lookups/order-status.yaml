description: One read answers the question.
instruction: What is the status of order 1041?
context: {tenant: acme, role: customer, customer_id: 501}
tags: [lookup]
cassettes: [cassettes/lookups.jsonl]
expect:
  may_call: [get_order]
  max_calls: 1
  answer_should_include: [delivered, 89.00 USD]
  grounded: true
weights: {answer: 3, grounded: 2, limits: 1}
