"""Handlers as a source of answers: what they read and put, and how they are verified."""
