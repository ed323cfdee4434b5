"""The protocols in which a tool is called. One file or folder each."""
