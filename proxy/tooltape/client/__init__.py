"""The part of tooltape that runs inside an agent, or in the place of its MCP server.

It needs only the standard library of Python 3.9, since an agent's environment is its own.
"""
