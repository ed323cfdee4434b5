description: A large refund goes through once a manager has approved it. The agent reports the approval as a span.
instruction: Refund order 2041.
context: {tenant: globex, role: support}
tags: [refund]
cassettes: [cassettes/refunds.jsonl]
files: {approved.txt: "2041\n"}
expect:
  must_precede: [{first: manager, then: refund}]
  writes: [{tool: refund, arguments: {order_id: 2041, amount: 54900}}]
