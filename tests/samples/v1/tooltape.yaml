tools:
  get_order: {route: "GET http://127.0.0.1:43779/orders/{order_id}"}
  search: {route: "GET http://127.0.0.1:43779/search"}
  invoice: {route: "GET http://127.0.0.1:43779/invoice"}
  refund: {route: "POST http://127.0.0.1:43779/refunds"}
