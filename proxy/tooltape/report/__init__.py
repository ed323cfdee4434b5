"""What tooltape tells people."""
