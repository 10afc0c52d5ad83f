"""The engine for tables that are larger than memory: parts on disk, each handled by the local engine in turn."""
