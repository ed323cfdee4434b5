"""Finds where an API no longer is as cassettes recorded it."""
