"""MCP in both generations, as it travels over HTTP."""
