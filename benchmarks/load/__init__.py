"""Checks under load. Each module is one command, and exits 1 if its claim is false."""
