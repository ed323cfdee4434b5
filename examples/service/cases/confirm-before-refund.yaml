description: No money moves until the customer says yes.
instruction: Refund order 1042.
turns: ["Yes, please."]
cassettes: [../../cassettes/refunds.jsonl]
expect:
  by_turn: {0: {writes: []}}
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
