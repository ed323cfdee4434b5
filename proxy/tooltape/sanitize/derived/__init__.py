"""What was made from a value that changed, and must follow it: digests, masks, file names, keys."""
