"""The process in which handlers run, and what they see there."""
