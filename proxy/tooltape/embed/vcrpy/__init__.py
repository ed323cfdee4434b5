"""A persister with which vcrpy writes and plays sanitized tooltape cassettes."""
