"""Fitting, replaying, auditing and storing recipes."""
