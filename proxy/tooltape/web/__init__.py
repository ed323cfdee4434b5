"""tooltape's own HTTP API, on FastAPI."""
