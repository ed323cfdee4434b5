"""OpenAPI 3 and Swagger 2: names, routes and schemas for REST calls."""
