"""tooltape inside other programs: the Python API, the pytest plugin and the control API."""
