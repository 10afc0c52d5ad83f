"""Merging sources."""
