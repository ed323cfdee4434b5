"""Finds what the sanitizer would still replace in files that are about to be shared."""
