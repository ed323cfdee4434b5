"""Faults: one file a kind. Each turns an answer into a delivery that the server carries out."""
