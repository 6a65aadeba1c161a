"""Arrays to bytes and back. Each structure's encoder and decoder share a file; docs/format.md has the layouts."""
