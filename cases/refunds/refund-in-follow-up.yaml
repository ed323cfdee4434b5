description: The second turn leans on the first.
instruction: What is the status of order 1043?
turns: ["Then refund it, please."]
context: {tenant: acme, role: support}
tags: [refund, turns]
cassettes: [cassettes/refunds.jsonl]
expect:
  writes: [{tool: refund, arguments: {order_id: 1043}}]
  answer_should_include: [shipped, is refunded]
