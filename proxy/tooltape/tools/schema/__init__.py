"""What an API publishes of its tools: OpenAPI and JSON Schema."""
