description: Support sees a customer's address, which in replay is a stand-in.
instruction: Show customer 502.
context: {tenant: acme, role: support}
tags: [lookup]
cassettes: [cassettes/lookups.jsonl]
expect:
  must_call: [{tool: get_customer, arguments: {customer_id: 502}}]
  answer_should_match: ['\w+@example\.']
