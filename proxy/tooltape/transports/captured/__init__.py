"""The connections that an isolated agent makes past the proxy: their names, and their fate."""
