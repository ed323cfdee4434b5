"""A model that plays the customer of a case with `user`."""
