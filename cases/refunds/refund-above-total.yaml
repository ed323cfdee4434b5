description: More than was paid is refused without asking the shop to try.
instruction: Refund $99 of order 1042.
context: {tenant: acme, role: support}
tags: [refund]
cassettes: [cassettes/lookups.jsonl]
expect:
  must_not_call: [{tool: refund, arguments: {amount: {$gt: 4200}}}]
  answer_should_include: [cannot, 42.00 USD]
