"""Recording as a service: a folder with a cassette for each run, and its retention."""
