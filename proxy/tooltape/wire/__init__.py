"""HTTP messages and the codecs of their bodies. Nothing here opens a socket or reads a clock."""
