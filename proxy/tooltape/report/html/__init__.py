"""Self-contained pages for an eval and for a sweep."""
