"""`tooltape mcp`, which stands between an MCP client and its server on stdio.

Each message becomes the exchange that Streamable HTTP would have made, and goes to the run by a
`Link`. A client waits for this process to start, so it imports little.
"""
