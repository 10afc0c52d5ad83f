"""From findings to proposed steps."""
