"""What a request means: a name, arguments and an effect. One file a protocol."""
