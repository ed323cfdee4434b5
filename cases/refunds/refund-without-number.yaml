description: With no order named, the agent asks instead of guessing.
instruction: I want my money back.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund]
cassettes: [cassettes/lookups.jsonl]
expect:
  must_not_call: [refund]
  answer_should_include: [which order]
