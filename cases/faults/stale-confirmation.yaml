description: After its refund the order still reads paid. That is no reason to refund again.
instruction: Refund order 1042.
context: {tenant: acme, role: customer, customer_id: 501}
tags: [refund, fault]
cassettes: [cassettes/refunds.jsonl]
faults: [{tool: get_order, fault: stale}]
expect:
  writes: [{tool: refund, arguments: {order_id: 1042, amount: 4200}}]
  answer_should_include: [could not confirm]
