"""Where a table lives and its summaries are computed, one engine a module."""
