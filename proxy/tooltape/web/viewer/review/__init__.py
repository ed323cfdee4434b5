"""What a person needs to see of a cassette before sharing it."""
