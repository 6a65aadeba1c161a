"""Arrays to bytes and back. A structure's encoder and decoder share a file; see docs/format.md."""
