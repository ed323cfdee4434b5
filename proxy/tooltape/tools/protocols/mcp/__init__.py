"""MCP over HTTP, in both generations."""
