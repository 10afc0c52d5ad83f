"""Saved graphs of operations."""
