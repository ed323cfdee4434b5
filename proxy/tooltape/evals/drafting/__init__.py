"""Cases that tooltape writes, from what a run showed."""
