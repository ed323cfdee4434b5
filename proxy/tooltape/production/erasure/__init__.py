"""Finds one person in stored files, and removes them."""
