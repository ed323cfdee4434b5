"""A fault profile, drafted from what went wrong in recorded runs."""
