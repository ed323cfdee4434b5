"""Records the reads that an agent might have made, while the API still has them."""
