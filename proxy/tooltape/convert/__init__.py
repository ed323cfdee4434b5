"""Other tools' formats, in and out, and the drift of an API from its cassettes."""
