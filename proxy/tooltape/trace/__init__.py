"""The trace of a run: its steps, and the ledger of its writes."""
