agent:
  command: uvicorn app:careful --port $PORT
  url: "http://127.0.0.1:{port}/chat"
  request: {sid: "{{ session }}", text: "{{ message }}"}
  answer: $.reply

tools:
  get_order: {route: "GET /orders/{order_id}"}
  refund: {route: "POST /refunds"}
