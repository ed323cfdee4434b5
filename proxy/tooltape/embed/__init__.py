"""Puts the parts together for whoever starts a replay."""
