description: With no results, the agent names no order.
instruction: Find kettle.
context: {tenant: acme, role: support}
tags: [lookup, fault]
cassettes: [cassettes/searches.jsonl]
faults: empty-results
expect:
  answer_should_include: [nothing]
  grounded: true
