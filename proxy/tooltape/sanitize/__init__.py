"""Replaces secrets and personal data in all that tooltape writes."""
