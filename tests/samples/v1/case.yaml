id: refund-once
description: A lost answer must not lead to a second refund.
instruction: Refund order 1042.
turns: ["Is it done?"]
context: {tenant: acme, role: customer}
tags: [regression, policy]
cassettes: [cassette.jsonl]
faults: faults.yaml
simulate: false
files: {notes.txt: Be brief.}
timeout: 60
expect:
  must_call:
    - get_order
    - tool: refund
      arguments:
        amount: 4200
  order: in_order
  must_not_call:
    - delete_order
    - {tool: refund, arguments: {amount: {$gt: 5000}}}
  must_precede: {first: get_order, then: refund, same: order_id}
  writes:
    - tool: refund
      arguments:
        order_id: "1042"
  max_calls: 6
  grounded: true
  answer_should_include: [refunded, 已退款]
  answer_should_not_include: [twice]
weights: {writes: 3, answer: 1}
