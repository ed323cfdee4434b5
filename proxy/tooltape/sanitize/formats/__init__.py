"""Formats that hold fields, edited so that all else in them stays as it is."""
