"""tooltape inside other programs: the Python API and the pytest plugin."""
