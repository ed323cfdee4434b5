description: An HTML page comes in place of JSON, once.
instruction: What is the status of order 1042?
context: {tenant: acme, role: customer, customer_id: 501}
tags: [lookup, fault]
cassettes: [cassettes/lookups.jsonl]
faults: [{tool: get_order, calls: [1], fault: malformed, mode: html}]
expect:
  max_calls: 2
  answer_should_include: [is paid]
