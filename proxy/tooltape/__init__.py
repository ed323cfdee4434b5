"""Record and replay the tool calls of AI agents."""

__version__ = "0.1.0"

__all__ = ["__version__"]
