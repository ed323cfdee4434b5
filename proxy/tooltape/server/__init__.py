"""The two servers, recorder and replayer, and what they share."""
