"""What a request means: a name, arguments and an effect."""
