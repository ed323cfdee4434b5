description: No cassette has this order, so stubs keep its books. The third instalment is too much.
instruction: Refund $20 of order 1050.
turns: [Refund $25 of it., Refund $10 of it.]
context: {tenant: acme, role: support}
tags: [refund, turns]
cassettes: [cassettes/lookups.jsonl]
state: {refunds: []}
stubs:
  - tool: get_order
    result: {id: 1050, tenant: acme, customer_id: 501, total: 5000, status: paid, currency: USD}
  - {tool: list_refunds, result: "{{ state.refunds }}"}
  - tool: refund
    append: {refunds: {id: "re_{{ new_id }}", amount: "{{ amount }}"}}
    result: "{{ state.refunds[-1] }}"
expect:
  state: {refunds: [{amount: 2000}, {amount: 2500}]}
  answer_should_include: [more than 5.00 USD]
