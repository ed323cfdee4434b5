"""Chooses the answer to each call. Nothing here opens a socket or reads a clock."""
