"""One-pass samples of files and streams."""
