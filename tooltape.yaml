# Settings for the example shop and agent in examples/.
agent:
  command: python examples/agent.py idempotent

# The routes name no origin, so they fit the shop on any port.
tools:
  get_order: {route: "GET /orders/{order_id}"}
  list_refunds: {route: "GET /orders/{order_id}/refunds"}
  get_customer: {route: "GET /customers/{customer_id}"}
  list_orders: {route: "GET /customers/{customer_id}/orders"}
  search: {route: "POST /search", effect: read}
  refund: {route: "POST /refunds"}
