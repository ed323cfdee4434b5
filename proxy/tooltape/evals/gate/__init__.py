"""Whether an eval passes, alone or beside a baseline."""
