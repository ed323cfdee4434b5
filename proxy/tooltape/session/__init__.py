"""One run, with no transport. Every way into tooltape goes through a session."""
