"""Cases: their files, and how they name calls."""
